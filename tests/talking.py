"""Short ways to write messages, and a host whose logs are lists."""

import io

from slowwave.errors import FileError
from slowwave.model.turn import TurnPage

PEANUTS = "My daughter is allergic to peanuts."


def user(content, **more):
    return {"role": "user", "content": content, **more}


def assistant(content, **more):
    return {"role": "assistant", "content": content, **more}


def passages(agent):
    """The stored passages' texts, in the order of their conversations."""
    rows = agent.sql(
        "SELECT m.text FROM turns t JOIN memories m ON (m.workspace_id, m.id) = (t.workspace_id, t.memory_id) "
        "WHERE t.workspace_id = %(workspace)s ORDER BY t.conversation, t.number, m.text"
    )
    return [row["text"] for row in rows]


def exported(workspace):
    workspace.export(stream := io.BytesIO())
    return stream.getvalue().decode()


class ListedLogs:
    """A `TurnReader` that gives two turns a page, and counts the turns that it has read."""

    name = "listed"

    def __init__(self):
        self.logs, self.turns_read, self.unreadable = {}, 0, set()

    def fingerprints(self):
        return {name: str(len(turns)) for name, turns in self.logs.items()}

    def read(self, log, cursor, since):
        if log in self.unreadable:
            raise FileError(f"{log} could not be read.")
        start = int(cursor or 0)
        page = self.logs[log][start : start + 2]
        self.turns_read += len(page)
        end = start + len(page)
        return TurnPage([turn for turn in page if turn.at >= since], str(end), more=end < len(self.logs[log]))
