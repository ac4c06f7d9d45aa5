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

SHORT_SENSOR_ROWS = 100_000


def pieces(text: str) -> Iterator[Json]:
    progress = Progress()
    try:
        request = parse(text)
        settings = limits.settings()
        # The server may drop this generator at any yield, so its settings live in a context of their own.
        with execution.configure(settings.threads, progress, settings.scheduler):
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


def _problem(request: Request, error: DataError) -> Json:
    """In a fleet a sensor that cannot be mined is reported and skipped."""
    if request.source.id_column is None or request.source.sensors is not None and not request.refresh:
        raise error
    return {"problem": errors.describe(error)}


def _summary(counts: Counter[str], outcome: Outcome) -> Json:
    return {"counts": counts + Counter(outcome.counts), "remarks": outcome.remarks}


def _suits_a_thread_each(kind: ModuleType, request: Request) -> bool:
    """Many short sensors: splitting each among the threads would cost more than it gains."""
    sizes = [request.source.survey[sensor]["rows"] for sensor in request.sensors]
    return (
        getattr(kind, "THREAD_SAFE", False)
        and request.previous is None  # reading it is a query, which only the main thread may make
        and len(sizes) >= 4 * execution.thread_count()
        and max(sizes) <= SHORT_SENSOR_ROWS
    )


def _mine_each(kind: ModuleType, request: Request) -> Iterator[Json]:
    others = [read_other(request)] if request.other else []
    count = len(request.sensors)

    def mine(numbered: tuple[int, Rows]) -> Iterator[Json]:
        place, rows = numbered
        try:
            series = to_series(rows)
            rows.release()
            with execution.stage(place / count, (place + 1) / count):
                outcome = kind.mine(request, series, *others)
            summary = _summary(treatment(series, *others), outcome)
        except DataError as error:
            outcome, summary = Outcome(), _problem(request, error)
        fingerprint = rows.fingerprint + "".join(other.fingerprint for other in others)
        return to_pieces(request, rows.sensor, fingerprint, outcome, summary)

    sensors = enumerate(read_rows(request, request.source, request.sensors))
    for produced in execution.parallel_map(
        mine, sensors, count, brief=not _suits_a_thread_each(kind, request)
    ):
        yield from produced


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
