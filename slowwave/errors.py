"""Every error that slowwave raises on purpose. Each message names the cause and the remedy."""


class SlowwaveError(Exception):
    """The work could not be done."""

    exit_status = 1


class InputError(SlowwaveError):
    """An argument, a setting or a file that the user gave is wrong. Nothing was lost."""

    exit_status = 2


class NotFoundError(InputError):
    """No workspace, memory, run or page goes by that name."""


class ConflictError(SlowwaveError):
    """The memory or file changed since the writer last read it."""


class BusyError(SlowwaveError):
    """Another run holds the workspace."""


class ServiceError(SlowwaveError):
    """PostgreSQL or Prefect could not be installed, started or reached."""


class FileError(SlowwaveError):
    """The system refused to read or write a file."""


class ModelUnavailableError(SlowwaveError):
    """The embedding model could not be downloaded or loaded."""
