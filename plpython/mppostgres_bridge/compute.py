"""The entry from SQL: runs a request's kind on each sensor, and yields the pieces of the result."""

import contextvars
import importlib
import pkgutil
import traceback
from collections import Counter
from collections.abc import Iterator
from types import ModuleType

import mppostgres_kernel
from mppostgres_kernel import execution
from mppostgres_kernel.errors import DataError, InputError

from . import errors, kinds, limits
from .outcome import Outcome, piece, to_json, to_pieces
from .progress import Progress
from .reading import Rows, read_other, read_rows, to_series
from .request import Json, Request, parse
from .series import Series
from .wording import treatment


def pieces(text: str) -> Iterator[Json]:
    progress = Progress()
    try:
        request = parse(text)
        # The server may drop this generator at any yield, so its settings live in a context of their own.
        with execution.configure(limits.settings().threads, progress):
            work = contextvars.copy_context()
        produced = _produce(request)
        while (found := work.run(next, produced, None)) is not None:
            yield found
        progress.finish()
    except errors.EXPECTED as error:
        # The frames may hold a map that is half consumed, and with it running threads.
        traceback.clear_frames(error.__traceback__)
        yield piece(error=to_json(errors.describe(error)))


def _load_kind(request: Request) -> ModuleType:
    if request.version != mppostgres_kernel.__version__:
        raise errors.VersionError(
            f"the extension is version {request.version}, "
            f"but its Python package is {mppostgres_kernel.__version__}",
            hint="Run ALTER EXTENSION mppostgres UPDATE, and reconnect.",
        )
    if request.kind not in {module.name for module in pkgutil.iter_modules(kinds.__path__)}:
        raise InputError(f'"{request.kind}" is not a kind of result')
    return importlib.import_module(f"{kinds.__name__}.{request.kind}")


def _produce(request: Request) -> Iterator[Json]:
    kind = _load_kind(request)
    if hasattr(kind, "pairs"):
        sizes = (request.source.survey[sensor]["points"] for sensor in request.sensors)
        limits.check_pairs(sum(kind.pairs(request, size) for size in sizes))
    yield from _mine_together(kind, request) if hasattr(kind, "mine_all") else _mine_each(kind, request)


def _shares(request: Request) -> Iterator[tuple[Rows, float, float]]:
    """Each sensor's rows, with the part of the whole work that they are."""
    sensors = request.sensors
    for place, rows in enumerate(read_rows(request, request.source, sensors)):
        execution.checkpoint(place / len(sensors))
        yield rows, place / len(sensors), (place + 1) / len(sensors)


def _problem(request: Request, error: DataError) -> Json:
    """In a fleet a sensor that cannot be mined is reported and skipped."""
    if request.source.id_column is None or request.source.sensors is not None and not request.refresh:
        raise error
    return {"problem": errors.describe(error)}


def _summary(counts: Counter[str], outcome: Outcome) -> Json:
    return {"counts": counts + Counter(outcome.counts), "remarks": outcome.remarks}


def _mine_each(kind: ModuleType, request: Request) -> Iterator[Json]:
    others = [read_other(request)] if request.other else []
    for rows, start, stop in _shares(request):
        sensor, fingerprint = rows.sensor, rows.fingerprint + "".join(other.fingerprint for other in others)
        try:
            series = to_series(rows)
            rows.release()
            with execution.stage(start, stop):
                outcome = kind.mine(request, series, *others)
            summary = _summary(treatment(series, *others), outcome)
        except DataError as error:
            outcome, summary = Outcome(), _problem(request, error)
        yield from to_pieces(request, sensor, fingerprint, outcome, summary)


def _mine_together(kind: ModuleType, request: Request) -> Iterator[Json]:
    counts: Counter[str] = Counter()
    problems: dict[str, Json] = {}

    def fleet() -> Iterator[Series]:
        for rows in read_rows(request, request.source, request.sensors):
            execution.checkpoint()
            try:
                series = to_series(rows)
            except DataError as error:
                problems[rows.sensor] = _problem(request, error)
                if len(problems) == len(request.sensors):
                    raise
                continue
            rows.release()
            counts.update(treatment(series))
            yield series

    outcome = kind.mine_all(request, fleet())
    yield from to_pieces(request, "", "", outcome, _summary(counts, outcome))
    for sensor, problem in problems.items():
        yield from to_pieces(request, sensor or "(no id)", "", Outcome(), problem)
