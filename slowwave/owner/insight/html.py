"""Sets up the Jinja templates that the offline report and the review page share."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from slowwave import reasons
from slowwave.pipeline.report import phrases
from slowwave.text import counted

TEMPLATES = Path(__file__).with_name("templates")


def templates(*more_folders: Path) -> Environment:
    pages = Environment(
        loader=FileSystemLoader([TEMPLATES, *more_folders]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {"number": _number, "prose": _prose}
    pages.globals |= {"phrases": phrases, "reasons": reasons, "counted": counted}
    return pages


def _number(amount: int) -> Markup:
    """Render a figure as markup, so that the report does not screen it as it would a door code in a user's text."""
    return Markup("{:,}").format(amount)


def _prose(message: str) -> Markup:
    """Render one of slowwave's messages as HTML, turning its backticks into code elements."""
    parts = message.split("`")
    if len(parts) % 2 == 0:
        parts[-2:] = ["`".join(parts[-2:])]
    return Markup().join(Markup("<code>{}</code>").format(p) if index % 2 else p for index, p in enumerate(parts))
