"""What a memory says, with its subject and its body held apart."""

from typing import NamedTuple, Self


class Fact(NamedTuple):
    body: str
    subject: str = ""

    @classmethod
    def from_columns(cls, text: str, subject: str) -> Self:
        """The store keeps the whole text. One that was reworded, and no longer opens with its subject, has none."""
        body = text.removeprefix(f"{subject}: ") if subject else text
        return cls(body, subject if body != text else "")

    @property
    def text(self) -> str:
        return f"{self.subject}: {self.body}" if self.subject else self.body
