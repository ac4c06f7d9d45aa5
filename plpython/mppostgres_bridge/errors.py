"""Exceptions as the fields of a SQL error."""

import plpy

from mppostgres_kernel.errors import ClusterError, InputError, LimitError

from .mixed_sensors import MixedSensorsError
from .progress import ClientGoneError
from .request import Json


class VersionError(InputError):
    pass


CODES = {
    ClusterError: "external_routine_exception",
    LimitError: "program_limit_exceeded",
    MixedSensorsError: "cardinality_violation",
    VersionError: "object_not_in_prerequisite_state",
}
EXPECTED = (InputError, plpy.SPIError, MemoryError, ClientGoneError)


def describe(error: Exception) -> Json:
    if isinstance(error, InputError):
        code = CODES.get(type(error), "invalid_parameter_value")
        return {"code": code, "message": error.message, "detail": error.detail, "hint": error.hint}
    if isinstance(error, MemoryError):
        return {"code": "out_of_memory", "message": "out of memory", "hint": "Mine a shorter range."}
    if isinstance(error, ClientGoneError):
        return {"code": "connection_failure", "message": "the client has gone"}
    # The server's own error, a cancel among them, keeps its SQLSTATE.
    _, detail, hint, *_ = error.spidata  # type: ignore[attr-defined]
    return {"code": error.sqlstate, "message": str(error), "detail": detail, "hint": hint}  # type: ignore[attr-defined]
