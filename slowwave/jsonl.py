"""Streams input records, given as JSON Lines in a file or on stdin, or as Python mappings."""

import sys
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from pydantic import BaseModel, ValidationError

from slowwave.errors import InputError
from slowwave.progress import progress
from slowwave.results import Failure, InputResult, Notice, Written
from slowwave.validation import explain_faults

Records = str | Path | Iterable[Mapping[str, Any]]
"""Input records, given as a file's path, as `-` for stdin, or as the mappings themselves."""

Model = TypeVar("Model", bound=BaseModel)

MAX_LINE_BYTES = 16 * 2**20
_SAMPLE_SIZE = 1000


class Outcomes:
    """Collects what happened to each input line: exact counts, and up to 1,000 successes and 1,000 failures."""

    def __init__(self, records: Records, *names: str) -> None:
        self.origin = "stdin" if records == "-" else str(records) if isinstance(records, str | Path) else "input"
        self.counts = Counter(dict.fromkeys([*names, "failed"], 0))
        self._written: list[Written] = []
        self._failures: list[Failure] = []

    def done(self, line: int, outcome: str, id: str) -> None:
        self.counts[outcome] += 1
        if len(self._written) < _SAMPLE_SIZE:
            self._written.append(Written(line=line, outcome=outcome, id=id))

    def fail(self, line: int, code: str, message: str) -> None:
        self.counts["failed"] += 1
        if len(self._failures) < _SAMPLE_SIZE:
            self._failures.append(Failure(line=line, code=code, message=f"{self.origin}, line {line}: {message}"))

    def result(self, warnings: list[Notice]) -> InputResult:
        return InputResult(
            counts=self.counts,
            written=sorted(self._written, key=lambda written: written.line),
            failures=sorted(self._failures, key=lambda failure: failure.line),
            warnings=warnings,
        )


def batches(records: Records, model: type[Model], size: int, outcomes: Outcomes) -> Iterator[list[tuple[int, Model]]]:
    """Yield batches of valid records with their line numbers. Invalid ones are noted in `outcomes` and skipped."""
    valid = _validate(records, model, outcomes)
    with progress(f"Reading {outcomes.origin}") as advance:
        while batch := list(islice(valid, size)):
            yield batch
            advance(len(batch))


def _validate(records: Records, model: type[Model], outcomes: Outcomes) -> Iterator[tuple[int, Model]]:
    raw = _lines(records, outcomes) if isinstance(records, str | Path) else enumerate(records, 1)
    for line, record in raw:
        try:
            yield (
                line,
                model.model_validate_json(record) if isinstance(record, bytes) else model.model_validate(record),
            )
        except ValidationError as error:
            faults = "; ".join(sentence for _, sentence in explain_faults(error, model))
            is_object = all(fault["loc"] for fault in error.errors())
            form = "Correct" if is_object else "Each line must be one JSON object, in UTF-8; correct"
            remedy = f"{form} this one and send it again."
            outcomes.fail(line, "malformed", f"{faults.replace(' at line 1 column', ' at column')}. {remedy}")


def _lines(path: str | Path, outcomes: Outcomes) -> Iterator[tuple[int, bytes]]:
    with _open(path) as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES), b""), 1):
            if len(line) == MAX_LINE_BYTES:
                outcomes.fail(number, "too_long", f"it has {MAX_LINE_BYTES:,} bytes or more. Split the record.")
                while line and not line.endswith(b"\n"):
                    line = file.readline(MAX_LINE_BYTES)
            elif content := line.removeprefix(BOM_UTF8).strip():
                yield number, content


def _open(path: str | Path) -> AbstractContextManager[BinaryIO]:
    try:
        return nullcontext(sys.stdin.buffer) if path == "-" else Path(path).open("rb")
    except OSError as error:
        raise InputError(
            f"{path} could not be read: {error.strerror}. Name a JSON Lines file, or - for stdin."
        ) from error
