"""A `slowwave serve` of a test's own."""

import os
import re
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from support import COMMAND

from slowwave.services.processes import wait_until


@contextmanager
def serving(end=signal.SIGTERM, **variables):
    """Gives its address."""
    with tempfile.NamedTemporaryFile() as file:
        log = Path(file.name)
        process = subprocess.Popen([COMMAND, "serve", "--port", "0"], stderr=file, env=os.environ | variables)
        try:
            wait_until(lambda: "Serving at" in log.read_text() or process.poll() is not None, 300)
            address = re.search(r"Serving at (\S+)\. ", log.read_text())
            assert address, log.read_text()
            yield address[1]
        finally:
            process.send_signal(end)
            status = process.wait(120)
        assert status == (-end if end == signal.SIGKILL else 0), log.read_text()
        assert "Traceback" not in log.read_text(), log.read_text()
