"""The fifth link: write the file that the agent loads."""

from slowwave import links
from slowwave.chain import ChainRun
from slowwave.store.runs.stage import Stage
from slowwave.tasks.link import link


@link()
def promote(run: ChainRun) -> list[Stage]:
    """Fill slowwave's block in MEMORY.md with the best memories that fit its budget.

    Entries that have lost their room leave the block and stay searchable. The choice is made under the file's lock,
    and is made again if the file was edited meanwhile. Text outside the block is not touched.
    """
    return links.promote(run)
