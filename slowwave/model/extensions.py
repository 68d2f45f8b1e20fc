"""Loads extensions and wraps their judges and targets, so that a faulty one raises an error that names it."""

import math
import pkgutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass

from slowwave.errors import ConflictError, ExtensionError, InputError
from slowwave.model.candidate import Candidate
from slowwave.model.protocols import Grounds, Judge, Judged, Parts, Target
from slowwave.model.statement import Statement
from slowwave.results import WorkspaceInfo


def extend(parts: Parts, names: Iterable[str], workspace: WorkspaceInfo, notes_folder: str) -> None:
    judge, target = parts.judge, parts.target
    for name in names:
        try:
            pkgutil.resolve_name(name)(workspace, parts)
            # A source named like the notes folder would have its paths confused with those of the notes.
            for source in parts.sources:
                if not source or "/" in source or (workspace.folder and source == notes_folder.partition("/")[0]):
                    raise ValueError(f"a source needs a name without '/' that is not the notes folder's: '{source}'")
        except Exception as error:
            raise InputError(f"The extension {name} failed: {error!r}. Check SLOWWAVE_EXTENSIONS.") from error
    if parts.judge is not judge:
        parts.judge = _CheckedJudge(parts.judge)
    if parts.target is not target and parts.target is not None:
        parts.target = _CheckedTarget(parts.target)


@contextmanager
def blaming(what: str, *allowed: type[Exception]) -> Iterator[None]:
    try:
        yield
    except allowed:
        raise
    except Exception as error:
        raise ExtensionError(f"{what}: {error!r}. Check it, and SLOWWAVE_EXTENSIONS.") from error


def _calling(part: object, method: str, *allowed: type[Exception]) -> AbstractContextManager[None]:
    return blaming(f"{type(part).__name__}.{method} failed", *allowed)


def _finite(grounds: Grounds) -> Grounds:
    if not all(isinstance(name, str) and math.isfinite(odds) for name, odds in grounds.items()):
        raise ValueError("grounds must be finite numbers, by name")
    return {name: float(odds) for name, odds in grounds.items()}


@dataclass(frozen=True, slots=True)
class _CheckedJudge:
    real: Judge

    @property
    def version(self) -> str:
        with _calling(self.real, "version"):
            if not isinstance(version := self.real.version, str):
                raise TypeError("it must be a string")
            return version

    def judge(self, path: str, statements: Sequence[Statement]) -> list[Judged]:
        with _calling(self.real, "judge"):
            judged = list(self.real.judge(path, statements))
            # A statement that was left out would count as deleted from its note.
            if len(judged) != len(statements) or not all(isinstance(each, Judged) for each in judged):
                raise ValueError("it must give one Judged for each statement")
            return [Judged(each.statement, _finite(each.grounds)) for each in judged]

    def hindsight(self, candidate: Candidate) -> Grounds:
        with _calling(self.real, "hindsight"):
            return _finite(self.real.hindsight(candidate))


@dataclass(frozen=True, slots=True)
class _CheckedTarget:
    real: Target

    def read(self) -> str | None:
        with _calling(self.real, "read"):
            if not isinstance(text := self.real.read(), str | None):
                raise TypeError(f"it must give a string or None, not {type(text).__name__}")
            return text

    def write(self, text: str | None, *, replacing: str | None) -> None:
        with _calling(self.real, "write", ConflictError):
            self.real.write(text, replacing=replacing)
