"""A hosted PostgreSQL's pgvector, and the model hub."""

import os
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from support import slowwave

from slowwave.agent.search.vectors import SQL
from slowwave.notes import embedding
from slowwave.notes.encoders import english
from slowwave.services.daemon import Daemon
from slowwave.services.usage import DOWNLOAD
from slowwave.settings import load_settings


@pytest.mark.parametrize(("version", "iterates"), [("0.8.0.google-3", True), ("0.10.1-rc1", True), ("0.7.4", False)])
def test_a_hosted_servers_version_of_pgvector_is_understood(agent, version, iterates):
    with agent.open() as dream, dream.store.connection.transaction(force_rollback=True):
        store = dream.store
        # It hides the catalogue's table, which only a superuser could change.
        store.execute("CREATE TEMP TABLE pg_extension AS SELECT 'vector' AS extname, %(v)s AS extversion", v=version)
        store.execute("SET LOCAL hnsw.iterative_scan = off")  # An earlier search may have set it.
        store.execute(SQL["open_index"], model="any", breadth="100")
        assert (store.value("SELECT current_setting('hnsw.iterative_scan', true)") == "relaxed_order") == iterates


@pytest.fixture
def model(environment):
    embedding.load(embedding.DEFAULT_MODEL, load_settings().model_folder)


@pytest.fixture
def hub(monkeypatch):
    """A hub that is down. Yields the paths that it was asked for."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(self.path)
            self.send_response(503)
            self.send_header("Retry-After", "0")
            self.end_headers()

        do_GET = do_HEAD

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        yield asked
        server.shutdown()


def test_one_failed_download_is_not_tried_again_on_every_search(agent, hub, tmp_path, monkeypatch):
    (id,) = agent.create("Labels are printed in A6.")
    models = tmp_path / "models"
    monkeypatch.setenv("SLOWWAVE_MODEL_FOLDER", str(models))

    def requests_of_a_search():
        hub.clear()
        done = slowwave("search", "labels", "-w", agent.folder)
        assert id in done.stdout
        assert "warning [model_unavailable]" in done.stderr
        return list(hub)

    assert any(english.REVISION in path for path in requests_of_a_search())
    assert requests_of_a_search() == []


def test_a_search_does_not_wait_for_the_multilingual_model(agent, model, tmp_path, monkeypatch):
    models, english_files = tmp_path / "models", f"models--{embedding.DEFAULT_MODEL.replace('/', '--')}"
    models.mkdir()
    (models / english_files).symlink_to(load_settings().model_folder / english_files)
    monkeypatch.setenv("SLOWWAVE_MODEL_FOLDER", str(models))
    milk, billing = agent.create("冰箱里的牛奶周三过期。", "Invoices go out on Fridays.")
    download = Daemon(load_settings().home, DOWNLOAD)

    with socket.create_server(("127.0.0.1", 0)) as silent_hub:
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{silent_hub.getsockname()[1]}")
        monkeypatch.setenv("HF_HUB_ETAG_TIMEOUT", "600")
        silent_hub.settimeout(120)
        try:
            done, first = slowwave("search", "牛奶", "-w", agent.folder), download.process()
            assert milk in done.stdout
            assert "being downloaded in the background" in done.stderr
            with silent_hub.accept()[0] as request:
                assert b"paraphrase-multilingual" in request.recv(1000)
                assert billing in slowwave("search", "billing day", "-w", agent.folder).stdout
                assert download.process() == first is not None
        finally:
            download.stop()


def test_the_pause_ends_with_time_and_with_a_dream(agent, tmp_path, monkeypatch):
    tries = []

    def fail(model, folder, *, offline):
        tries.append(offline)
        raise OSError("503")

    agent.create("Labels are printed in A6.")
    monkeypatch.setenv("SLOWWAVE_MODEL_FOLDER", str(tmp_path / "models"))
    monkeypatch.setattr(embedding, "_open", fail)
    for step in (lambda: None, lambda: None, agent.run, lambda: os.utime(*(tmp_path / "models").iterdir(), (0, 0))):
        step()
        assert "503" in agent.workspace.search("labels").warnings[0].message
    assert tries == [False, True, False, True, False]


def test_a_model_that_is_there_costs_no_request(model, hub):
    code = "from slowwave.notes import embedding as e; import slowwave.settings as s; "
    code += "e.load(e.DEFAULT_MODEL, s.load_settings().model_folder)"
    subprocess.run([sys.executable, "-c", code], check=True)
    assert hub == []


@pytest.mark.parametrize("opening", ["The minutes of the long meeting go on and on. " * 70, "会议记录很长。" * 100])
def test_text_past_the_models_window_counts(environment, opening):
    endings = ["The van needs new tyres and brakes. " * 8, "The owner is allergic to walnuts and peanuts. " * 8]
    texts = [*(opening + ending for ending in endings), "vehicle repairs", "nut allergy"]
    vectors = embedding.embed(texts, embedding.DEFAULT_MODEL, load_settings().model_folder)
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    assert list((vectors[2:] @ vectors[:2].T).argmax(axis=1)) == [0, 1]


def test_a_vector_depends_on_its_text_alone(environment):
    texts = [f"Shelf {n} holds {'blue ' * n}paint." for n in range(8)]
    folder = load_settings().model_folder
    alone = [embedding.embed([text], embedding.DEFAULT_MODEL, folder)[0] for text in texts]
    assert np.array_equal(embedding.embed(texts, embedding.DEFAULT_MODEL, folder), alone)
