"""Finds the conflict markers that an unfinished git merge leaves in a file."""

import re
from collections.abc import Sequence

_LABELLED = re.compile(r"\ufeff?(?:<{7}|\|{7}|>{7})(?:\s.*)?", re.DOTALL)
_DIVIDER = "=" * 7


def find_conflicts(lines: Sequence[str]) -> list[list[int]]:
    """Return the indexes of the marker lines of each conflict, including a half-resolved one."""
    conflicts: list[list[int]] = []
    is_open = False
    divider: list[int] = []
    for index, line in enumerate(lines):
        # On its own, ======= underlines a title, so it counts only next to another marker.
        if line.rstrip() == _DIVIDER:
            divider = [index]
            if is_open:
                conflicts[-1].append(index)
        elif _LABELLED.fullmatch(line):
            kind = line.lstrip("\ufeff")[0]
            if kind == "<" or not is_open:
                conflicts.append(divider if kind == ">" else [])
            conflicts[-1].append(index)
            is_open, divider = kind != ">", []
    return conflicts
