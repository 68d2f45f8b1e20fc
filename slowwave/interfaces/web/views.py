"""Renders HTML pages from templates, with the security headers that every page has."""

from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Any
from urllib.parse import quote

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from fastapi.routing import APIRoute

from slowwave.errors import InputError, SlowwaveError
from slowwave.interfaces.web.errors import status_of
from slowwave.owner.insight.html import templates
from slowwave.text import printable

FOLDER = Path(__file__).with_name("templates")

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def address_of(name: str) -> str:
    return f"/w/{quote(name, safe='')}"


_PAGES = templates(FOLDER)
_PAGES.filters["address"] = address_of


def render(request: Request, template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
    shared = {"session": getattr(request.state, "session", None), "page": template, "name": None, "outcome": None}
    return HTMLResponse(_PAGES.get_template(f"{template}.html").render(shared | values), status)


class PageRoute(APIRoute):
    """A route that serves HTML: it adds the security headers, and renders errors as pages too."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_as_page(request: Request) -> Response:
            try:
                response = await handle(request)
            except RequestValidationError:
                response = _refusal(request, InputError("The address or the form is malformed. Reload the page."))
            except SlowwaveError as error:
                response = _refusal(request, error)
            response.headers.update(_HEADERS)
            return response

        return handle_as_page


def _refusal(request: Request, error: SlowwaveError) -> Response:
    template = "sign_in" if error.code == "unauthorized" else "refusal"
    return render(request, template, status_of(error), message=printable(str(error)))
