"""The routes that are not about one workspace: the list of workspaces, the way to Prefect, and static files."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse, RedirectResponse

from slowwave import services
from slowwave.interfaces.web.access import require_operator
from slowwave.interfaces.web.pagination import Paged
from slowwave.interfaces.web.sign_ins import SignedIn
from slowwave.interfaces.web.views import FOLDER, PageRoute, address_of, render
from slowwave.owner.insight.html import TEMPLATES
from slowwave.settings import load_settings
from slowwave.workspace import Workspace

router = APIRouter(route_class=PageRoute, include_in_schema=False)


@router.get("/style.css")
def stylesheet() -> Response:
    return FileResponse(TEMPLATES / "style.css")


@router.get("/page.js")
def script() -> Response:
    return FileResponse(FOLDER / "page.js", media_type="text/javascript")


@router.get("/")
def start(session: SignedIn) -> Response:
    """Redirect to the user's only workspace, or else to the list of workspaces."""
    names = [session.scope.workspace] if session.scope.workspace else [each.name for each in Workspace.all()]
    return RedirectResponse(address_of(names[0]) if len(names) == 1 else "/workspaces", 303)


@router.get("/workspaces")
def every_workspace(request: Request, session: SignedIn, pager: Paged) -> Response:
    require_operator(session.scope)
    status = Workspace.status_all(limit=pager.limit + 1, offset=pager.offset)
    shown = status.model_copy(update={"workspaces": pager.trim(status.workspaces)})
    return render(request, "workspaces", status=shown, pager=pager, has_more=len(status.workspaces) > pager.limit)


@router.get("/runs")
def prefect(session: SignedIn) -> Response:
    require_operator(session.scope)
    return RedirectResponse(services.addresses(load_settings()).ui_url, 303)
