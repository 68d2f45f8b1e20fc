"""The time and the metadata that an application may attach to what it stores."""

import math
import re
from collections.abc import Mapping
from datetime import datetime
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from slowwave.text import printable

MAX_KEYS = 32
MAX_KEY_LENGTH = 64
MAX_VALUE_LENGTH = 1000

# A key has no dot, which on the command line would read as a level of nesting.
_KEY = re.compile(rf"[\w:/-]{{1,{MAX_KEY_LENGTH}}}")

Value = str | int | float | bool | None


def _checked(metadata: object) -> dict[str, Value]:
    """Return the metadata if it is a flat object within the limits. The errors quote nothing, as it may be secret."""
    if not isinstance(metadata, Mapping):
        raise ValueError('should be an object, such as {"project": "kiln"}')
    if len(metadata) > MAX_KEYS:
        raise ValueError(f"should have at most {MAX_KEYS} keys")
    for key, value in metadata.items():
        if not isinstance(key, str) or not _KEY.fullmatch(key):
            raise ValueError(f"a key should be 1 to {MAX_KEY_LENGTH} letters, digits and _:/-")
        if not isinstance(value, Value):
            raise ValueError("should be flat: each value is a string, a number, true, false or null")
        if isinstance(value, str) and (len(value) > MAX_VALUE_LENGTH or printable(value) != value):
            raise ValueError(f"a string should have at most {MAX_VALUE_LENGTH:,} characters, and no control characters")
        if isinstance(value, int | float) and (abs(value) >= 2**64 or math.isnan(value)):
            raise ValueError("a number should be finite and fit in 64 bits")
    return dict(metadata)


def _in_supported_years(time: datetime) -> datetime:
    if not 1970 <= time.year <= 3000:
        raise ValueError("should be between 1970 and 3000")
    return time


def _no_bare_year(time: object) -> object:
    """Refuse a value such as `2026`, which Pydantic would take for that many seconds after 1970."""
    if isinstance(time, str | int) and re.fullmatch(r"\d{1,8}", str(time)):
        raise ValueError("should be a day or a time in ISO format, such as 2026-03-02")
    return time


IN_SUPPORTED_YEARS = AfterValidator(_in_supported_years)

Metadata = Annotated[dict[str, Value], BeforeValidator(_checked)]
Time = Annotated[datetime, BeforeValidator(_no_bare_year), IN_SUPPORTED_YEARS]
