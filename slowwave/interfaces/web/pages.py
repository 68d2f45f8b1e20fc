"""Serve one workspace's pages. Each form is posted to its own page, which acts and then shows the new state."""

from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Form, Query, Request, Response

from slowwave.errors import FileError, InputError, NotFoundError
from slowwave.interfaces.web.access import workspace_for
from slowwave.interfaces.web.actions import Pressed, carry_out
from slowwave.interfaces.web.limits import MAX_PAGE
from slowwave.interfaces.web.sign_ins import OWN_FORM, SignedIn
from slowwave.interfaces.web.views import PageRoute, render
from slowwave.owner.insight.explanation import Explanation, sections, summary
from slowwave.workspace import Workspace

router = APIRouter(prefix="/w/{name}", route_class=PageRoute, include_in_schema=False)

_TO_REVIEW, _NIGHTS, _FOUND = 10, 7, 25

Limit = Annotated[int, Query(ge=1, le=MAX_PAGE)]


def _workspace(session: SignedIn, name: str) -> Workspace:
    return workspace_for(session.scope, name)


Opened = Annotated[Workspace, Depends(_workspace)]


def _act(request: Request, workspace: Opened, pressed: Annotated[Pressed, Form()]) -> None:
    request.state.outcome = carry_out(workspace, pressed)


_ACTS = [OWN_FORM, Depends(_act)]


@router.get("")
@router.post("", dependencies=_ACTS)
def review(request: Request, workspace: Opened, limit: Limit = _TO_REVIEW, nights: Limit = _NIGHTS) -> Response:
    agenda, past = workspace.agenda(limit=limit), workspace.nights(limit=nights + 1)

    def with_more(name: str) -> str | None:
        """Return the query that shows more items or nights, or None if the page is as long as it may be."""
        shown = {"limit": limit, "nights": nights}
        return urlencode(shown | {name: min(4 * shown[name], MAX_PAGE)}) if shown[name] < MAX_PAGE else None

    more = {"more_items": with_more("limit"), "more_nights": past[nights:] and with_more("nights")}
    return _beside_file(request, workspace, "review", "", agenda=agenda, nights=past[:nights], **more)


@router.get("/search")
@router.post("/search", dependencies=_ACTS)
def search(request: Request, workspace: Opened, q: str = "", archived: bool = False) -> Response:
    # The owner's search is not a recall, as it does not show that the agent needs a memory.
    matches = workspace.search(q, limit=_FOUND, archived=archived, record=False) if q.strip() else None
    found = workspace.with_sources([match.id for match in matches or ()])
    warnings = [] if matches is None else matches.warnings
    return _beside_file(request, workspace, "search", q=q, archived=archived, found=found, warnings=warnings)


@router.get("/why")
@router.post("/why", dependencies=_ACTS)
def why(request: Request, workspace: Opened, q: str = "") -> Response:
    try:
        answer = workspace.explain(q)
    except (NotFoundError, InputError) as error:
        return _beside_file(request, workspace, "why", q=q, found=[], summary=[str(error)], sections=[], warnings=[])
    if isinstance(answer, Explanation):
        ids, parts = [answer.id], sections(answer)
        here = f"?{urlencode({'q': answer.id})}"  # Use the id, since the text may be reworded.
        said = list(summary(answer)) if answer.stored else [answer.text, *summary(answer)]
    else:
        ids, parts, here = [memory.id for memory in answer.memories], [], ""
        said = answer.model_copy(update={"memories": []}).lines()
    found = workspace.with_sources(ids)
    return _beside_file(
        request, workspace, "why", here, q=q, found=found, summary=said, sections=parts, warnings=answer.warnings
    )


@router.get("/lessons")
@router.post("/lessons", dependencies=_ACTS)
def lessons(request: Request, workspace: Opened) -> Response:
    return _beside_file(request, workspace, "lessons", lessons=workspace.lessons())


@router.get("/forget")
@router.post("/forget", dependencies=_ACTS)
def forget(request: Request, workspace: Opened, id: str, also: Annotated[list[str] | None, Query()] = None) -> Response:
    """Ask before forgetting, and afterwards list what still holds the text. `also` carries that list to the next."""
    result = outcome.forgotten if (outcome := getattr(request.state, "outcome", None)) else None
    related = workspace.with_sources(list(dict.fromkeys([*(result.related if result else ()), *(also or ())])))
    try:
        doomed, risk = workspace.would_forget(id), workspace.risk_of_forgetting(id)
    except NotFoundError:
        doomed, risk = None, None
    return _beside_file(request, workspace, "forget", id=id, doomed=doomed, risk=risk, result=result, related=related)


def _beside_file(request: Request, workspace: Workspace, template: str, here: str = "", **values: Any) -> Response:
    """Render a page with the file beside it. `here` is the address to which its forms are posted."""
    health, policy = workspace.health(), workspace.policy()
    try:
        file, fault = workspace.file_view(), None
    except (InputError, FileError) as error:
        file, fault = None, str(error)
    return render(
        request,
        template,
        name=health.name,
        here=here or f"?{request.query_params}",
        health=health,
        target=policy["promotion"].get("target", "Context"),
        file=file,
        file_fault=fault,
        outcome=getattr(request.state, "outcome", None),
        **values,
    )
