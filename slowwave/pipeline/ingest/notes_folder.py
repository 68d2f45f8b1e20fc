"""Suggests where a workspace's notes are, when they are not in the folder that its policy names."""

import json
import os
from collections import Counter
from itertools import islice
from pathlib import Path

from slowwave.hosts import registry
from slowwave.pipeline.ingest.notes import NOTE_SUFFIXES, PACKAGE_FOLDERS
from slowwave.policy import FILE_NAME, Policy
from slowwave.text import counted

_MAX_FOLDERS = 2000
"""The search ends after this many folders, since the workspace may be a whole home folder that was named by mistake."""
_MOST = 0.8
"""A subfolder that holds this share of the Markdown files is taken for the notes folder."""


def advice_on_notes_folder(workspace: Path | None, policy: Policy) -> str:
    """Return what to do about a missing notes folder, naming the likely one and the line that sets it."""
    counts = _markdown_files(workspace, policy) if workspace else Counter[str]()
    if workspace is None or not counts:
        return f"Create it, give -w the folder that holds it, or set notes.folder in {FILE_NAME}."
    folder, count = counts.most_common(1)[0]
    if count < _MOST * counts.total():
        folder, count = ".", counts.total()
    return (
        f"The notes seem to be in {workspace / folder} ({counted(count, 'Markdown file')}). To read them, put "
        f"`notes.folder = {json.dumps(folder, ensure_ascii=False)}` at the top of {workspace / FILE_NAME}."
    )


def _markdown_files(workspace: Path, policy: Policy) -> Counter[str]:
    """Count the Markdown files under each of the workspace's subfolders, and as "." those directly in it."""
    counts, no_notes = Counter[str](), {policy.promotion.target, "README.md", *registry.LOADED_FILES}
    for folder, subfolders, names in islice(os.walk(workspace), _MAX_FOLDERS):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith(".") and name not in PACKAGE_FOLDERS)
        top = next(iter(Path(folder).relative_to(workspace).parts), ".")
        counts.update(top for name in names if name.lower().endswith(NOTE_SUFFIXES) and name not in no_notes)
    return counts
