"""The stages that stand in for a verb's decisions while the policy asks for review."""

from collections.abc import Iterator

from slowwave.runs.stage import Options, Page, Stage
from slowwave.session import Session


def _proposing(verb: str) -> Stage:
    def pages(session: Session, options: Options) -> Iterator[Page]:
        yield Page([], options)

    def apply(session: Session, page: Page) -> None:
        from slowwave.review.planning import propose  # it runs the verb, whose list of stages holds this one

        propose(session, verb, page.context if isinstance(page.context, Options) else Options())

    return Stage("propose" if verb == "dream" else f"propose {verb}", apply, pages, writes_files=True)


PROPOSE = {verb: _proposing(verb) for verb in ("dream", "repair", "promote", "sweep")}
