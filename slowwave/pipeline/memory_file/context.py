"""Builds the context, which is the text that an agent should load."""

from slowwave.pipeline.memory_file.block import STAMP, look
from slowwave.pipeline.memory_file.file import MemoryFile
from slowwave.pipeline.memory_file.published import promoted_ids, written_entries
from slowwave.results import Context
from slowwave.store import catalogue


def context(file: MemoryFile) -> Context:
    """Return the block's current text, without its markers and stamp, and the memories in it."""
    document, written = file.read(), written_entries(file.store)
    ids = {look(written[id]): id for id in promoted_ids(file.store) if id in written}
    standing = [ids[key] for key in map(look, file.block(document).texts) if key in ids]
    text = "\n".join(line for line in document.lines if not STAMP.fullmatch(line))
    return Context(text=text.strip("\n"), memories=catalogue.describe(file.store, standing))
