"""A memory's text, split into an optional subject and a body."""

from typing import NamedTuple, Self


class Fact(NamedTuple):
    body: str
    subject: str = ""

    @classmethod
    def from_columns(cls, text: str, subject: str) -> Self:
        """Split a stored text into body and subject. The subject is dropped if the text no longer starts with it."""
        body = text.removeprefix(f"{subject}: ") if subject else text
        return cls(body, subject if body != text else "")

    @property
    def text(self) -> str:
        return f"{self.subject}: {self.body}" if self.subject else self.body
