"""Keeps entries from loading files: a host may import any `@path` outside backticks, even in an imported file."""

import re

_CODE_OR_IMPORT = re.compile(
    r"(?<!`)(?P<ticks>`+)(?!`).*?(?<!`)(?P=ticks)(?!`)|(?<![^\s*_~`\[>)])(?P<path>@[^\s`]*[^\s`.,;:!?*)\]\"'])"
)


def has_import(text: str) -> bool:
    return any(found["path"] for found in _CODE_OR_IMPORT.finditer(text))


def without_imports(line: str) -> str:
    if "@" not in line:
        return line
    # Use more backticks than any stray run in the line, which would otherwise pair with the opening ones.
    ticks = "`" * (1 + max(map(len, re.findall("`+", _CODE_OR_IMPORT.sub("", line))), default=0))
    return _CODE_OR_IMPORT.sub(lambda found: f"{ticks}{found[0]}{ticks}" if found["path"] else found[0], line)
