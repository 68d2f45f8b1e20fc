"""The second link: make the store agree with the notes again."""

from slowwave import links
from slowwave.chain import ChainRun
from slowwave.store.runs.stage import Stage
from slowwave.tasks.link import link


@link()
def repair(run: ChainRun) -> list[Stage]:
    """Take memories out of play that can no longer be trusted.

    Faulty rows are set aside, and a memory whose note or line is gone is quarantined. Temporary files that a killed
    run left are removed.
    """
    return links.repair(run)
