"""Asking a model through a shell command, and keeping every request and answer in a folder.

A request that was answered before is not sent again, so an exam that broke off goes on where it stopped.
As a program, it does the same for the request on stdin, which is how slowwave's editor is put through it.
"""

import hashlib
import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Model:
    command: str
    folder: Path

    def ask(self, request: str) -> str:
        self.folder.mkdir(parents=True, exist_ok=True)
        name = hashlib.sha256(request.encode()).hexdigest()[:16]
        kept = self.folder / f"{name}.answer"
        if not kept.exists():
            answer = subprocess.run(
                self.command, shell=True, input=request.encode(), stdout=subprocess.PIPE, check=True
            )
            (self.folder / f"{name}.request").write_bytes(request.encode())
            kept.write_bytes(answer.stdout)
        with (self.folder / "asked").open("a") as log:
            print(name, file=log)
        return kept.read_text(encoding="utf-8")

    def do(self, task: str, instructions: str, **material: object) -> str:
        return self.ask(json.dumps({"task": task, "instructions": instructions, **material}, ensure_ascii=False))

    def start_counting(self) -> None:
        (self.folder / "asked").unlink(missing_ok=True)

    def exchanges(self) -> list[tuple[str, str]]:
        """List the requests since `start_counting`, each with its answer."""
        names = (self.folder / "asked").read_text().split()
        return [
            tuple((self.folder / f"{n}.{part}").read_text("utf-8") for part in ("request", "answer")) for n in names
        ]

    def tokens(self) -> int:
        """Estimate the tokens of those requests and answers."""
        from slowwave.text import tokens_in  # Not at the top, so that the editor's command starts quickly.

        return sum(tokens_in(request + answer) for request, answer in self.exchanges())


def json_lines(answer: str) -> list[dict]:
    return [json.loads(line) for line in answer.splitlines() if line.lstrip().startswith("{")]


if __name__ == "__main__":
    sys.stdout.buffer.write(Model(sys.argv[1], Path(sys.argv[2])).ask(sys.stdin.buffer.read().decode()).encode())
