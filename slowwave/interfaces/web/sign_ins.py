"""Signing a browser in and out with a cookie, and protection against cross-site request forgery."""

import hmac
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import urlsplit

from fastapi import APIRouter, Depends, Form, Request, Response
from fastapi.responses import RedirectResponse

from slowwave.interfaces.web.access import database_before_sign_in
from slowwave.interfaces.web.errors import RefusedError
from slowwave.interfaces.web.views import PageRoute, render
from slowwave.store import sign_ins
from slowwave.store.tokens import Scope
from slowwave.text import digest

router = APIRouter(route_class=PageRoute, include_in_schema=False)


@dataclass(frozen=True, slots=True)
class SignIn:
    scope: Scope
    csrf: str


def _session(request: Request) -> SignIn:
    if secret := request.cookies.get(_cookie(request)):
        with database_before_sign_in() as connection:
            if scope := sign_ins.find(connection, secret):
                request.state.session = session = SignIn(scope, digest("csrf", secret))
                return session
    raise RefusedError("unauthorized", "")


SignedIn = Annotated[SignIn, Depends(_session)]


def _require_own_form(request: Request, session: SignedIn, csrf: Annotated[str, Form()] = "") -> None:
    _require_same_origin(request)
    if not hmac.compare_digest(csrf.encode(errors="replace"), session.csrf.encode()):
        raise RefusedError("forbidden", "That form is not from this session, so nothing was changed. Reload the page.")


OWN_FORM = Depends(_require_own_form)


@router.get("/sign-in")
def sign_in_form(request: Request) -> Response:
    return render(request, "sign_in", message="")


@router.post("/sign-in")
def sign_in(request: Request, token: Annotated[str, Form()] = "") -> Response:
    _require_same_origin(request)
    with database_before_sign_in() as connection:
        secret = sign_ins.begin(connection, token.strip())
    if secret is None:
        raise RefusedError(
            "unauthorized",
            f"That link or token does not work. A link works once, within {sign_ins.LINK_MINUTES} minutes, "
            "and a token until it is revoked.",
        )
    seconds, is_secure = sign_ins.SESSION_DAYS * 24 * 3600, request.url.scheme == "https"
    response = RedirectResponse("/", 303)
    response.set_cookie(_cookie(request), secret, max_age=seconds, httponly=True, secure=is_secure, samesite="lax")
    return response


@router.post("/sign-out", dependencies=[OWN_FORM])
def sign_out(request: Request) -> Response:
    with database_before_sign_in() as connection:
        sign_ins.end(connection, request.cookies[_cookie(request)])
    response = RedirectResponse("/sign-in", 303)
    response.delete_cookie(_cookie(request))
    return response


def _require_same_origin(request: Request) -> None:
    """Refuse a request from another site. It falls back on `Origin`, as plain HTTP may lack `Sec-Fetch-Site`."""
    site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
    if not (site == "same-origin" if site else origin is None or urlsplit(origin).netloc == request.url.netloc):
        raise RefusedError("forbidden", "That form came from another site, so nothing was changed. Reload the page.")


def _cookie(request: Request) -> str:
    """Return this server's cookie name, which differs by port because all ports of a host share their cookies."""
    return f"slowwave-{digest(request.url.netloc)[:8]}"
