"""A folder of Claude Code's auto memory."""

from support import START, Agent


class AutoMemory(Agent):
    def __init__(self, folder):
        self.folder, self.file, self.now = folder, folder / "MEMORY.md", START
        folder.mkdir(parents=True, exist_ok=True)

    def topic(self, name, description, body="", *, type="project", day="2026-03-01", hook=None):
        """Writes the file, and gives its line for the index."""
        front = f"name: {name}\ndescription: {description}\nmetadata:\n  type: {type}\nmodified: {day}T09:00:00Z"
        (self.folder / f"{name}.md").write_text(f"---\n{front}\n---\n\n{body}\n", encoding="utf-8")
        return f"- [{name.capitalize()}]({name}.md) — {hook or description}\n"
