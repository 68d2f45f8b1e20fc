"""Runs an editor's program once, within the request's limits, and leaves nothing of it behind."""

import os
import selectors
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import IO

from slowwave.editor.channels import watchdog
from slowwave.editor.channels.faults import EditorError
from slowwave.editor.channels.limits import POLL_SECONDS, Limits

_PIPE_BYTES = 65_536


@dataclass(frozen=True, slots=True)
class Output:
    status: int
    """The exit status, or the negative number of the signal that ended the program."""
    stdout: bytes = field(repr=False)
    stderr: bytes = field(repr=False)
    """Only its end, if it was long."""


def run_program(arguments: Sequence[str], variables: Mapping[str, str], request: str, limits: Limits) -> Output:
    """Give the program the request on stdin. Raises only `EditorError`."""
    limits.check()
    try:
        # An agent's program loads instructions and memory from the folder that it starts in.
        with (
            tempfile.TemporaryDirectory(prefix="slowwave-editor-", ignore_cleanup_errors=True) as folder,
            _started(arguments, {**variables, "TMPDIR": folder}, folder) as process,
        ):
            return _exchange(process, request.encode(errors="replace"), limits)
    except OSError as error:
        fault = EditorError(
            f"The editor's command could not be run: {error.strerror}. Check /bin/sh and the temporary folder."
        )
    raise fault


@contextmanager
def _started(arguments: Sequence[str], variables: Mapping[str, str], folder: str) -> Iterator[subprocess.Popen[bytes]]:
    pipe = subprocess.PIPE
    with (
        _watchdog() as watchdog_input,
        subprocess.Popen(
            arguments,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            bufsize=0,
            cwd=folder,
            env=variables,
            start_new_session=True,
        ) as process,
    ):
        try:
            watchdog_input.write(b"%d" % process.pid)
            yield process
        finally:
            watchdog.end_command(process.pid)


@contextmanager
def _watchdog() -> Iterator[IO[bytes]]:
    """It has a session of its own, so that a signal to slowwave's process group does not end it too."""
    command, nowhere = [sys.executable, "-P", watchdog.__file__], subprocess.DEVNULL
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=nowhere, stderr=nowhere, bufsize=0, start_new_session=True
    ) as process:
        assert process.stdin
        try:
            yield process.stdin
        finally:
            process.kill()


def _exchange(process: subprocess.Popen[bytes], request: bytes, limits: Limits) -> Output:
    """Like `communicate`, which would read without bound and could not be stopped."""
    assert process.stdin and process.stdout and process.stderr
    unsent, stdout, stderr = memoryview(request), bytearray(), b""
    os.set_blocking(process.stdin.fileno(), False)
    with selectors.DefaultSelector() as selector:
        selector.register(process.stdin, selectors.EVENT_WRITE)
        selector.register(process.stdout, selectors.EVENT_READ)
        selector.register(process.stderr, selectors.EVENT_READ)
        while True:
            status = process.poll()
            ready = selector.select(POLL_SECONDS if status is None else 0)
            if status is not None and not ready:  # A child that it left behind may hold the pipes open for ever.
                return Output(status, bytes(stdout), stderr)
            for pipe, _ in ready:
                if pipe.fileobj is process.stdin:
                    try:
                        unsent = unsent[os.write(pipe.fd, unsent) :]
                    except BrokenPipeError:  # It need not read the request.
                        unsent = unsent[:0]
                    if not unsent:
                        selector.unregister(process.stdin)
                        process.stdin.close()
                elif not (chunk := os.read(pipe.fd, _PIPE_BYTES)):
                    selector.unregister(pipe.fileobj)
                elif pipe.fileobj is process.stdout:
                    stdout += chunk
                else:
                    stderr = (stderr + chunk)[-_PIPE_BYTES:]
            limits.check(len(stdout))
