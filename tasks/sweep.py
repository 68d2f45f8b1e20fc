"""The sixth link: retire what has grown stale."""

from slowwave import links
from slowwave.chain import ChainRun
from slowwave.store.runs.stage import Stage
from slowwave.tasks.link import link


@link()
def sweep(run: ChainRun) -> list[Stage]:
    """Archive the memories whose time has run out, and delete old history.

    Each memory has a due time, which evidence moves further away. The sweep stops at its time limit, and the next one
    goes on from there. An archived memory can be restored.
    """
    return links.sweep(run)
