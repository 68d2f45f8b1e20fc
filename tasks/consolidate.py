"""The third link: turn the day's statements into what is true now."""

from slowwave import links
from slowwave.chain import ChainRun
from slowwave.store.runs.stage import Stage
from slowwave.tasks.link import link


@link()
def consolidate(run: ChainRun) -> list[Stage]:
    """Compare the new memories with the old ones.

    New memories are embedded. One that repeats another is merged into it, and one that corrects another supersedes it.
    If an editor (a language model) is set up, it is asked here. If the hand-written part of MEMORY.md has grown too
    long and the policy allows it, its least useful passages are moved to a note.
    """
    return links.consolidate(run)
