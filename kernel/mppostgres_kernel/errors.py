"""Errors that a caller can mend. Each gives the fact, then the consequence, then the remedy."""


class InputError(ValueError):
    """An argument is wrong, whatever the data."""

    def __init__(self, message: str, *, detail: str | None = None, hint: str | None = None) -> None:
        super().__init__(message)
        self.message, self.detail, self.hint = message, detail, hint


class DataError(InputError):
    """This series cannot answer the question. In a fleet, the other sensors still can."""


class ClusterError(InputError):
    """The Dask cluster cannot take the work."""


class LimitError(InputError):
    """The job is past a stated limit."""
