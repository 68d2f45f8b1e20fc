"""A stand-in editor, and short ways to answer its requests."""

import json
import shlex
import sys
from contextlib import suppress

DONE = {"action": "done"}

STUDIO = """# 2026-03-01

## Kiln
- The kiln cools for 10 hours before anyone opens it.
- Fired the blue mugs today.

## People
- Dana Whitlock owns the studio and prefers short replies.
- Imre delivers clay on Tuesdays.
- Never sell seconds at the market.
"""


def write(text, *cites, section="Studio", replaces=(), **more):
    """An entry. It names its lines, and the entries that it replaces, by a piece of their text."""
    return {"action": "write", "section": section, "text": text, "cites": cites, "replaces": replaces, **more}


def keep(*entries, **more):
    return {"action": "keep", "entries": entries, **more}


def retire(entry, *cites):
    return {"action": "retire", "entry": entry, "reason": "it is over", "cites": cites}


KILN = write("Kiln cools for 10 hours.", "cools for 10")
DANA = write("Dana Whitlock owns the studio; wants short replies.", "Dana", section="People")
IMRE = write("Imre brings clay on Tuesdays.", "Imre", section="People")
SECONDS = write("Never sell seconds at the market.", "seconds")
FIRST_ENTRIES = [KILN, DANA, IMRE, SECONDS]


def lines_of(request):
    return {key: text for note in request.get("notes", []) for key, text in note["lines"].items()}


def as_answer(actions):
    return "".join(json.dumps(action) + "\n" for action in [*actions, DONE])


def answer_to(request, actions=(), findings=None):
    """Answer with those of the actions whose lines and entries the request shows, or accept what `findings` omits."""
    if request["task"] == "check":
        return as_answer(filter(None, (_finding(item, findings or {}) for item in request["items"])))
    entries = {entry["id"]: entry["text"] for entry in request["entries"]}
    resolved = []
    for action in actions:
        with suppress(StopIteration):
            named = {"cites": [_name(lines_of(request), piece) for piece in action.get("cites", ())]}
            named["replaces"] = [_name(entries, piece) for piece in action.get("replaces", ())]
            named["entry"] = "entry" in action and _name(entries, action["entry"])
            named["entries"] = [_name(entries, piece) for piece in action.get("entries", ())]
            resolved.append({key: value for key, value in (action | named).items() if value})
    return as_answer(resolved)


def _name(texts, piece):
    return next(name for name, text in texts.items() if piece in text)


def _finding(item, findings):
    action = next((action for piece, action in findings.items() if piece in item["text"]), "accept")
    return action and {"action": action, "id": item["id"], "reason": "so it seems"}


class StandIn:
    """A channel that answers from `actions`, from `retries` when asked once more, and from `findings` in a check."""

    name = "stand-in"

    def __init__(self):
        self.requests, self.fails_on = [], None
        self.says()

    def says(self, *actions, retries=(), findings=None):
        self.actions, self.retries, self.findings = actions, retries, findings

    def ask(self, text, should_stop):
        from slowwave.editor.channels import EditorError, Reply  # Not at the top, so that the command starts quickly.

        self.requests.append(request := json.loads(text))
        if request["task"] == self.fails_on:
            raise EditorError("The editor's command ended with status 3.")
        answer = answer_to(request, self.retries if "refused" in request else self.actions, self.findings)
        return Reply(text=answer, tokens_in=None, tokens_out=None, cut_off=False)

    @property
    def tasks(self):
        return [request["task"] for request in self.requests]


def edit(workspace, *actions, findings=None):
    """Be the editor until nothing is left, and return the last result."""
    result = None
    while (request := workspace.edit_request().model_dump(mode="json"))["task"] != "none":
        result = workspace.edit(answer_to(request, () if "refused" in request else actions, findings))
    return result


def command_for(actions):
    """Return a shell command that answers a request with these actions."""
    return shlex.join([sys.executable, __file__, json.dumps(actions)])


if __name__ == "__main__":
    print(answer_to(json.load(sys.stdin), json.loads(sys.argv[1])))
