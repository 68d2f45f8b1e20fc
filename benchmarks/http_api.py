"""The HTTP API, through a `slowwave serve` of its own. Each part fails if its check does.

users   Many users are created, written to, dreamt, searched and given their context. One is deleted.
load    32 clients write, each write twice, and search one workspace while it dreams.
search  The same searches in process and over HTTP, in turns.

usage: python -m benchmarks.http_api users|load|search [--size N]
"""

import argparse
import json
import re
import subprocess
import sys
import threading
import time
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import count
from statistics import median, quantiles
from urllib.parse import quote

import httpx
import psycopg

from benchmarks.harness import seconds
from slowwave import Workspace
from slowwave.home import Home
from slowwave.services.postgres import Postgres
from slowwave.settings import load_settings

COMMAND = [sys.executable, "-m", "slowwave"]
CLIENTS = 32
THINGS = ["bicycle", "passport", "violin", "ladder", "camera", "kayak", "telescope", "printer"]


class Api:
    def __init__(self, client):
        self.client, self.names = client, set()

    def __call__(self, method, name, route="", **options):
        self.names.add(name)
        return self.client.request(
            method, f"/v1/workspaces/{quote(name, safe='')}{route}", **options
        ).raise_for_status()

    def has_dreamt(self, name):
        state = self("GET", name, "/dream").json()
        assert not state["error"], state
        return state["state"] == "idle"

    def await_dream(self, name):
        while not self.has_dreamt(name):
            time.sleep(0.5)
        assert self("GET", name, "/runs").json()[0]["status"] == "completed"

    def memories(self, name):
        reply = self("GET", name, "/memories", params={"limit": 1000})
        yield from reply.json()
        while "next" in reply.links:
            reply = self.client.get(reply.links["next"]["url"])
            yield from reply.json()

    def fill(self, name, size):
        self("PUT", name)
        for start in range(0, size, 1000):
            self("POST", name, "/write", json=[create(fact(n)) for n in range(start, min(start + 1000, size))])


@contextmanager
def served():
    made = json.loads(subprocess.check_output([*COMMAND, "token", "create", "--all", "--json"]))
    with subprocess.Popen([*COMMAND, "serve", "--port", "0"], stderr=subprocess.PIPE, text=True) as server:
        try:
            url = next(found[1] for line in server.stderr if (found := re.search(r"Serving at (\S+)\. ", line)))
            threading.Thread(target=sys.stderr.writelines, args=[server.stderr], daemon=True).start()
            headers = {"Authorization": f"Bearer {made['token']}"}
            with httpx.Client(base_url=url, headers=headers, timeout=600, trust_env=False) as client:
                try:
                    yield (api := Api(client))
                finally:
                    for name in list(api.names):
                        api("DELETE", name)
                    client.delete(f"/v1/tokens/{made['id']}")
        finally:
            server.terminate()


def create(text, **fields):
    return {"action": "create", "text": text, "rationale": "benchmark", **fields}


def fact(number):
    team = uuid.uuid5(uuid.NAMESPACE_DNS, str(number)).hex[:6]
    return f"The {THINGS[number % len(THINGS)]} of team {team} is in locker {number}."


def tables_holding(word):
    """In the local cluster: slowwave's database, and Prefect's."""
    found = []
    for database in ("slowwave", "prefect"):
        with psycopg.connect(Postgres(Home(load_settings().home)).url(database)) as connection:
            for (table,) in connection.execute(
                "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"
            ).fetchall():
                if connection.execute(f'SELECT FROM "{table}" t WHERE t::text ILIKE %s', [f"%{word}%"]).rowcount:
                    found.append(f"{database}.{table}")
    return found


def users(api, size=200):
    pets = {f"auth0|{uuid.uuid4().hex[:8]}@example.com": f"Q{uuid.uuid4().hex[:9]}" for _ in range(size)}
    began = time.perf_counter()
    for name, pet in pets.items():
        api("PUT", name, json={"policy": {"promotion": {"budget_chars": 1000}}})
        api("POST", name, "/write", json=[create(f"The user's cat is called {pet}."), create(fact(1))])
        api("PUT", name, "/notes/habits.md", json={"text": f"- The user never feeds {pet} after midnight."})
        api("POST", name, "/dream")
    print(f"Created and wrote to {size} users in {time.perf_counter() - began:.0f} s.", flush=True)
    for name, pet in pets.items():
        api.await_dream(name)
        assert pet in api("GET", name, "/search", params={"query": "name of the cat"}).json()[0]["text"]
        assert pet in api("GET", name, "/context").json()["text"]
    print(f"All had dreamt, and had their own search and context, after {time.perf_counter() - began:.0f} s.")
    name, pet = pets.popitem()
    print("One user's text stood in", ", ".join(tables_holding(pet)))
    api("DELETE", name)
    api.names.remove(name)
    print("After the deletion it stands in", left := tables_holding(pet) or "no table", flush=True)
    assert left == "no table" and all(pet in api("GET", name, "/context").text for name, pet in pets.items())


def load(api, size=1000):
    api.fill(name := f"load-{uuid.uuid4().hex[:8]}", size)
    numbers, waits, recalled, warnings, ending = count(size), [], [], [], threading.Event()

    def timed(*arguments, **options):
        began = time.perf_counter()
        reply = api(*arguments, **options)
        waits.append(time.perf_counter() - began)
        warnings.extend(codes := reply.headers.get_list("Slowwave-Warnings", split_commas=True))
        return [] if "recall_not_recorded" in codes else reply.json()

    def client(_):
        sent = []
        while not ending.is_set():
            sent.append(text := fact(next(numbers)))
            first, second = (timed("POST", name, "/write", json=[create(text, action_id=text)]) for _ in range(2))
            assert (first["counts"]["created"], second["counts"]["duplicate"]) == (1, 1)
            recalled.extend(row["id"] for row in timed("GET", name, "/search", params={"query": text, "limit": 3}))
        return sent

    api("POST", name, "/dream")
    while not api("GET", name, "/runs").json():
        time.sleep(0.1)
    began = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as pool:
        results = pool.map(client, range(CLIENTS))
        try:
            api.await_dream(name)
        finally:
            ending.set()
        sent = [text for texts in results for text in texts]
    took, stored = time.perf_counter() - began, list(api.memories(name))
    assert Counter(row["text"] for row in stored) == Counter([*map(fact, range(size)), *sent])
    assert sum(row["recalls"] for row in stored) == len(recalled)
    print(f"{len(waits):,} requests in {took:.0f} s of dreaming, with no error. Warnings: {dict(Counter(warnings))}")
    print(f"{len(sent):,} writes and {len(recalled):,} recalls were each stored once.")
    print(f"Median {median(waits) * 1000:.0f} ms, 95th percentile {quantiles(waits, n=20)[-1] * 1000:.0f} ms.")


def search(api, size=1000):
    api.fill(name := f"search-{uuid.uuid4().hex[:8]}", size)
    api("POST", name, "/dream")
    api.await_dream(name)
    ways = {
        "in process": Workspace(name).search,
        "over HTTP": lambda query: api("GET", name, "/search", params={"query": query}).json(),
    }
    times = {way: [] for way in ways}
    for number in range(310):
        for way in sorted(ways, reverse=number % 2):
            times[way].append(seconds(partial(ways[way], f"Where is the {THINGS[number % 8]} of locker {number}?")))
    inside, outside = (median(each[10:]) for each in times.values())
    print(f"Medians: {inside * 1000:.1f} ms in process, {outside * 1000:.1f} ms over HTTP ({outside / inside:.2f}).")
    assert outside <= 1.5 * inside


if __name__ == "__main__":
    parts = {part.__name__: part for part in (users, load, search)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--size", type=int, help="users, or memories")
    arguments = parser.parse_args()
    with served() as api:
        parts[arguments.part](api, *filter(None, [arguments.size]))
