"""The stage that stands in for a dream's decisions while the policy asks for review."""

from slowwave.runs.stage import Page, Stage
from slowwave.session import Session


def _propose(session: Session, page: Page) -> None:
    from slowwave.review.planning import propose  # it rehearses the dream, whose list of stages holds this one

    propose(session)


PROPOSE = Stage("propose", _propose, writes_files=True)
