"""Downloads the multilingual model in the background, so that no search waits minutes for it.

The download has a process of its own, since a command would take a thread with it when it exits.
"""

import signal
import sys
from contextlib import suppress
from pathlib import Path

from slowwave.errors import ModelUnavailableError
from slowwave.home import current_home
from slowwave.notes import embedding
from slowwave.services.daemon import Daemon
from slowwave.services.processes import python_calling
from slowwave.services.usage import DOWNLOAD
from slowwave.settings import MULTILINGUAL_MODEL


class ImpatientEmbedder(embedding.Embedder):
    """An embedder that treats the multilingual model as unavailable until it has been downloaded."""

    def load(self, model: str) -> embedding.Encoder:
        if embedding.needs_long_download(model, self.folder):
            daemon = Daemon(current_home().path, DOWNLOAD)
            daemon.ensure_started([*python_calling(__name__), self.folder])
            raise ModelUnavailableError(f"The embedding model {model} (476 MB) is being downloaded in the background.")
        return super().load(model)


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # This lets a stopped conversion delete its files.
    with suppress(KeyboardInterrupt):
        embedding.load(MULTILINGUAL_MODEL, Path(sys.argv[1]))
