"""The blocking and the asynchronous client, against a real server."""

import asyncio
import inspect
import os
import re
import runpy
import socket
import subprocess
import sys
import uuid
from datetime import UTC, date, datetime

import httpx
import pytest
from serving import serving
from support import REPOSITORY

from slowwave import AsyncClient, Client, InputError, SlowwaveError
from slowwave.errors import BusyError, NotFoundError, QuotaError, ServiceError
from slowwave.store import tokens, workspaces
from slowwave.store.access import open_database

JANUARY = datetime(2026, 1, 15, 9, tzinfo=UTC)


@pytest.fixture(scope="module")
def login(module_environment):
    with serving() as url, open_database() as connection:
        yield url, tokens.create(connection, None).token


@pytest.fixture
def client(login):
    with Client(*login) as client:
        yield client


@pytest.fixture
def name(client):
    yield (name := client.add_workspace(f"auth0|{uuid.uuid4().hex[:8]} ü%?#").name)
    client.remove_workspace(name)


def test_the_client_imports_only_httpx_and_pydantic():
    def imported_by(code):
        script = f"import sys\n{code}\nprint(*{{name.partition('.')[0] for name in sys.modules}})"
        modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
        return {name for name in modules if not name.startswith("_")} - sys.stdlib_module_names

    assert imported_by("import slowwave") - imported_by("") == {"slowwave"}
    libraries = imported_by("import httpx, pydantic; httpx.Client(); pydantic.create_model('Any', field=int)")
    assert imported_by("import slowwave; slowwave.Client(token='t')") - libraries == {"slowwave"}


def run_with(login, *arguments):
    variables = os.environ | {"SLOWWAVE_URL": login[0], "SLOWWAVE_TOKEN": login[1]}
    return subprocess.check_output([sys.executable, *arguments], env=variables, text=True)


def test_the_chat_example_gives_each_of_20_users_their_own_memory_and_no_other(login, client):
    example = REPOSITORY / "docs" / "examples" / "chat.py"
    assert len(example.read_text().splitlines()) < 50
    foods = runpy.run_path(example)["USERS"]
    prompts = dict(prompt.split("\n", 1) for prompt in run_with(login, example).split("== ")[1:])
    assert len(prompts) == len(set(foods.values())) == 20
    for user, food in foods.items():
        stored = " ".join(memory.text for memory in client.search(user, "allergic", limit=100))
        for text in (prompts[user], stored):
            assert {each for each in foods.values() if each in text} == {food}
    first, second, *_ = foods
    with Client(login[0], client.create_token(first).token) as own, pytest.raises(NotFoundError):
        own.context(second, "What am I allergic to?")
    with open_database() as connection:
        for user in foods:
            workspaces.remove(connection, workspaces.find(connection, user))


def test_the_manuals_examples_run(login, client):
    page = (REPOSITORY / "docs" / "how-to" / "application.md").read_text()
    printed = run_with(login, "-c", "".join(re.findall(r"(?s)```python\n(.*?)```", page)))
    client.remove_workspace("alice")
    assert "allergic to peanuts" in printed
    assert printed.endswith("Alice keeps bees in Porto. 2026-03-01 {'topic': 'hobbies'}\n20000000\n")


@pytest.mark.parametrize("conversation", ["https://chat.example/ü?#1", ".."])
def test_a_conversation_is_stored_filtered_and_forgotten(client, name, conversation):
    said = {"role": "user", "content": "I keep bees on the roof.", "time": JANUARY, "metadata": {"turn": 1}}
    client.messages(name, conversation, [said], metadata={"channel": "web"})
    assert [each.id for each in client.conversations(name)] == [conversation]
    found = client.search(name, "bees", metadata={"channel": "web"})
    assert {(each.time, each.metadata["turn"]) for each in found} == {(JANUARY, 1)}
    client.forget_conversation(name, conversation)
    assert client.search(name, "bees") == []


def test_an_application_stores_finds_and_forgets(client, name):
    assert name in [each.name for each in client.workspaces()]
    metadata = {"chat": "a&b", "turn": 7, "draft": False, "parent": None}
    id = client.remember(name, "Alice is allergic to peanuts.", time=JANUARY, metadata=metadata)
    client.put_note(name, "bees ü?.md", "- Alice keeps bees on the roof.\n- The password is Xk29!vbq7Lm\n")
    assert client.notes(name) == ["bees ü?.md"]
    assert client.note(name, "bees ü?.md").text == "- Alice keeps bees on the roof.\n\n"
    (found,) = client.search(name, "Alice", metadata=metadata, since=JANUARY, until=date(2026, 1, 15))
    assert (found.id, found.time, found.metadata) == (id, JANUARY, metadata)
    assert client.feedback(name, id, "helpful").memory.helpful == 1
    (reworded,) = client.reword(name, id, "Alice is allergic to all nuts.").memories
    assert (reworded.pinned, reworded.metadata) == (True, metadata)
    with pytest.raises(BusyError, match="not cancelled"):
        client.dream(name, timeout=0)
    assert client.dream(name).status == "completed"
    context = client.context(name, "Who keeps bees?", max_tokens=200).text
    assert "all nuts" in context and "on the roof" in context
    used = client.storage(name).used_bytes
    client.forget(name, id)
    client.remove_note(name, "bees ü?.md")
    assert client.memories(name, status="active") == []
    assert client.storage(name).used_bytes < used


def test_a_list_spans_pages(client, name):
    for numbers in (range(1000), range(1000, 1002)):
        client.write(name, ({"action": "create", "text": f"Shelf {n} is blue.", "rationale": "x"} for n in numbers))
    assert len({memory.id for memory in client.memories(name)}) == 1002
    assert len(client.memories(name, limit=1001)) == 1001


def test_the_asynchronous_client_does_the_same(login, client, name):
    async def use():
        async with AsyncClient(*login) as other:
            ids = await asyncio.gather(*(other.remember(name, f"Alice has {count} hives.") for count in range(3)))
            with pytest.raises(NotFoundError):
                await other.note(name, "missing.md")
            assert (await other.dream(name)).status == "completed"
            return ids, await other.memories(name)

    ids, memories = asyncio.run(use())
    assert memories == client.memories(name)
    assert {memory.id for memory in memories} == set(ids)
    assert list(inspect.signature(client.note).parameters) == ["workspace", "name"]


def test_errors_have_a_class_a_code_and_a_remedy(login, client, name):
    def code_of(kind, call, *arguments, **options):
        with pytest.raises(kind) as raised:
            call(*arguments, **options)
        return raised.value.code

    assert code_of(NotFoundError, client.search, "nobody", "bees") == "not_found"
    assert code_of(InputError, client.search, name, "bees", since="soon") == "bad_input"
    assert code_of(InputError, client.remember, name, "Alice keeps bees.", metadata={"a": object()}) == "bad_input"
    assert code_of(SlowwaveError, client.remember, name, "The password is Xk29!vbq7Lm") == "secret"
    for note in ("..", "", "a/b", "\ud800"):
        code_of(InputError, client.remove_note, name, note)
    with Client(login[0], "wrong") as stranger, Client(login[0], client.create_token(name).token) as user:
        assert code_of(SlowwaveError, stranger.memories, name) == "unauthorized"
        assert code_of(SlowwaveError, user.add_workspace, name, policy={}) == "forbidden"
        client.add_workspace(name, policy={"storage": {"quota_megabytes": 0.001}})
        assert code_of(QuotaError, user.remember, name, "Alice keeps bees.") == "quota_exceeded"
        assert code_of(QuotaError, user.put_note, name, "bees.md", "Alice keeps bees.") == "quota_exceeded"


def test_a_wrong_address_or_token_is_explained(monkeypatch):
    monkeypatch.setenv("SLOWWAVE_TOKEN", "the operator's")
    for url, token in (("localhost:4218", "t"), ("http://127.0.0.1:port", "t"), (None, ""), (None, "a\nb")):
        with pytest.raises(InputError):
            Client(url, token)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(ServiceError, match="Cannot reach"):
            Client(f"http://127.0.0.1:{silent.getsockname()[1]}").workspaces()
    proxy = httpx.MockTransport(lambda request: httpx.Response(502, text="<h1>Bad Gateway</h1>"))
    with pytest.raises(ServiceError, match="status 502"):
        Client(transport=proxy).workspaces()
