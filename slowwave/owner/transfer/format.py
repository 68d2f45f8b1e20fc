"""The lines of an export: a header, one for each row, and a closing line. Reading ends at the first fault."""

from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterator
from typing import IO, Annotated, Any, Literal, TypeVar

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import from_json

from slowwave.errors import InputError
from slowwave.jsonl import MAX_LINE_BYTES
from slowwave.validation import explain_faults

NAME = "slowwave-export"
VERSION = 5
READABLE_VERSIONS = (1, 2, 3, 4, 5)
"""Version 1 lacks lessons, and the judge's reasons for each source. Version 2 lacks the editor's decisions, and holds
only the memories of a workspace without a folder. Version 3 has no entries of the editor's. Version 4 lacks
the times and metadata of writes, and conversations."""


class Line(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Header(Line):
    format: Literal["slowwave-export"] = "slowwave-export"
    version: int = VERSION
    workspace: str
    exported_at: AwareDatetime
    salt: Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]
    """The workspace's salt. With it, new notes get the same ids after an import as they would have got before."""
    block: str | None
    """A hash of the block, by which an import tells whether its folder has the same MEMORY.md."""
    policy: dict[str, Any] | None = None
    """The stored policy, if the workspace has no folder."""


class Record(Line):
    table: str
    row: dict[str, Any]


class Closing(Line):
    end: dict[str, int]
    """How many rows each table has."""


Model = TypeVar("Model", bound=Line)

_USUAL_REMEDY = "Correct that line, or export again."


class Reader:
    def __init__(self, stream: IO[bytes], origin: str) -> None:
        self._origin = origin
        self._values = self._parse(stream)
        self.counts: Counter[str] = Counter()
        number, first = next(self._values, (1, None))
        if not isinstance(first, dict) or first.get("format") != NAME:
            raise self.fault(number, "this is not an export", "Give a file that `slowwave export` wrote.")
        if first.get("version") not in READABLE_VERSIONS:
            cause = f"the export has version {first.get('version')!r}, and this slowwave reads up to {VERSION}"
            raise self.fault(number, cause, "Upgrade slowwave.")
        self.header = self._validate(Header, number, first)

    def fault(self, line: int, cause: str, remedy: str = _USUAL_REMEDY) -> InputError:
        return InputError(f"{self._origin}, line {line}: {cause}. Nothing was imported. {remedy}")

    def records(self) -> Iterator[tuple[int, Record]]:
        number = 1
        for number, value in self._values:
            if isinstance(value, dict) and "end" in value:
                self._close(number, self._validate(Closing, number, value))
                return
            record = self._validate(Record, number, value)
            self.counts[record.table] += 1
            yield number, record
        raise self.fault(number, "the export ends without its closing line, so it was cut short", "Export again.")

    def _close(self, number: int, closing: Closing) -> None:
        for table in sorted({*closing.end, *self.counts}):
            if (expected := closing.end.get(table, 0)) != self.counts[table]:
                cause = f"it should have {expected:,} rows of {table}, and has {self.counts[table]:,}"
                raise self.fault(number, cause, "Export again, or correct the count if you removed rows on purpose.")
        for extra, _ in self._values:
            raise self.fault(extra, "more follows the closing line", "Import one export at a time.")

    def _parse(self, stream: IO[bytes]) -> Iterator[tuple[int, Any]]:
        for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE_BYTES), b""), 1):
            if len(line) == MAX_LINE_BYTES:
                raise self.fault(number, f"it has {MAX_LINE_BYTES:,} bytes or more")
            if content := line.removeprefix(BOM_UTF8).strip():
                try:
                    yield number, from_json(content, allow_inf_nan=False)
                except ValueError as error:
                    cause = f"it is cut short, or not JSON in UTF-8 ({str(error).replace('line 1 ', '')})"
                    raise self.fault(number, cause, "Give a whole, uncompressed export.") from None

    def _validate(self, model: type[Model], number: int, value: object) -> Model:
        try:
            return model.model_validate(value)
        except ValidationError as error:
            raise self.fault(number, "; ".join(sentence for _, sentence in explain_faults(error, model))) from None
