"""What `forget`, `export` and `import` return."""

from slowwave.results import Notice, Result


class Place(Result):
    path: str
    line: int


class ForgetResult(Result):
    """It holds none of the text."""

    ids: list[str]
    """The memory, with its versions, restatements and merge inputs."""
    still_in: list[Place]
    """Lines of the user's own that hold the text. They were not edited."""
    related: list[str]
    """Memories that stay, though they quote the text or were merged from it."""
    warnings: list[Notice]


class TransferResult(Result):
    workspace: str
    counts: dict[str, int]
    """Rows, by table."""
    warnings: list[Notice]
