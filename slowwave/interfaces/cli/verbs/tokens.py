"""The commands under `slowwave token`."""

from typing import Annotated

from cyclopts import App, Parameter

from slowwave.errors import InputError
from slowwave.interfaces.cli.app import DEFAULTS, MANAGE, Common, Json, app
from slowwave.interfaces.cli.output import remark, show, table
from slowwave.results import Token
from slowwave.store import tokens
from slowwave.store.access import open_database

token = App(name="token", help="Create, list and revoke the tokens of the HTTP server.", group=MANAGE)
app.command(token)


@token.command
def create(
    *,
    all: Annotated[
        bool, Parameter(help="An operator's token, which can access, create and remove any workspace.")
    ] = False,
    label: Annotated[str, Parameter(help="What it is for; `token list` shows this.")] = "",
    common: Common = DEFAULTS,
) -> None:
    """Make a token for one workspace, and show it once."""
    if all and common.name_or_folder != DEFAULTS.name_or_folder:
        raise InputError("A token is for one workspace or for all. Give either -w or --all.")
    if all:
        with open_database() as connection:
            made = tokens.create(connection, None, label)
    else:
        made = common.workspace.create_token(label=label)
    show(made, common.json, lambda made: [made.token])
    remark(f"It can access {_reach(made)}, and is not shown again. `slowwave token revoke {made.id}` revokes it.")


@token.command(name="list")
def list_tokens(*, json: Json = False) -> None:
    """List the tokens by id. The tokens themselves are not stored."""
    with open_database() as connection:
        show(tokens.all_valid(connection), json, _lines)


@token.command
def revoke(id: Annotated[str, Parameter(help="Its id, or the token itself.")], /, *, json: Json = False) -> None:
    """Revoke a token at once."""
    with open_database() as connection:
        show(tokens.revoke(connection, id), json, lambda ended: [f"Revoked {ended.id}, for {_reach(ended)}."])


def _reach(token: Token) -> str:
    return token.workspace or "every workspace"


def _lines(found: list[Token]) -> list[str]:
    if not found:
        return ["No tokens yet. `slowwave token create` makes one."]
    rows = ((t.id, f"{t.created_at.astimezone():%Y-%m-%d %H:%M}", _reach(t), t.label) for t in found)
    return table(["ID", "CREATED", "REACHES", "LABEL"], rows)
