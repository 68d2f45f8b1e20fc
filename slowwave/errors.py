"""Every error that slowwave raises on purpose. Each message names the cause and the remedy."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from slowwave.results import RunResult


class SlowwaveError(Exception):
    """The base class of slowwave's errors: the work could not be done."""

    exit_status = 1
    code = "failed"
    """A stable name for this kind of error, which `--json` prints for programs."""


class InputError(SlowwaveError):
    """An argument, a setting or a file that the user gave is wrong. Nothing was lost."""

    exit_status = 2
    code = "bad_input"


class NotFoundError(InputError):
    """No workspace, memory, run or page goes by that name."""

    code = "not_found"


class UnfinishedMergeError(InputError):
    """A file contains git's conflict markers, so it cannot be read until the merge is finished."""

    code = "unfinished_merge"


class QuotaError(InputError):
    """The workspace's storage quota has no room for what was sent. Reading and deleting still work."""

    code = "quota_exceeded"


class ConflictError(SlowwaveError):
    """The memory or file changed since the writer last read it."""

    code = "conflict"


class BusyError(SlowwaveError):
    """Another run has locked the workspace."""

    code = "busy"


class ServiceError(SlowwaveError):
    """PostgreSQL or Prefect could not be installed, started or reached."""

    code = "service_unavailable"


class FileError(SlowwaveError):
    """The system refused to read or write a file."""

    code = "file_refused"


class HangingError(FileError):
    """A workspace's folder does not answer, as on a network mount that has lost its server."""

    code = "folder_hangs"


class ExtensionError(FileError):
    """An extension's source, judge or target raised an error, or gave the wrong thing."""

    code = "extension_failed"


class ModelUnavailableError(SlowwaveError):
    """The embedding model could not be downloaded or loaded."""

    code = "model_unavailable"


class PageError(SlowwaveError):
    """One page (a batch of a run's work) failed and was rolled back. If `transient`, a retry may succeed."""

    def __init__(self, message: str, transient: bool = False, gist: str = "") -> None:
        super().__init__(message)
        self.transient = transient
        self.gist = gist
        """A short form of the cause that quotes no memory text, so it is safe to log."""


class RunFailedError(SlowwaveError):
    """A run had failed pages or was cancelled. Its other pages were committed, and `result` describes them."""

    def __init__(self, message: str, result: "RunResult | None" = None) -> None:
        super().__init__(message)
        self.result = result

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        # Leave the result out: it contains memory text, and Prefect pickles a flow's exception to disk.
        return type(self), self.args
