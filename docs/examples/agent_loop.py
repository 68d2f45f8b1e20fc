"""An agent's turn over HTTP: load the context, search, and write.

usage: TOKEN=$(slowwave token create --all) python agent_loop.py [URL]
"""

import os
import sys
import time
from urllib.parse import quote

import httpx

USER = "alice@example.com"


def call(method, route="", **options):
    server = sys.argv[1] if sys.argv[1:] else "http://127.0.0.1:4218"
    url = f"{server}/v1/workspaces/{quote(USER, safe='')}{route}"
    reply = httpx.request(
        method, url, headers={"Authorization": f"Bearer {os.environ['TOKEN']}"}, timeout=60, **options
    )
    if reply.is_error:
        sys.exit(reply.json()["error"]["message"])
    return reply.json()


def turn(message, learnt=None):
    context = call("GET", "/context")["text"]
    found = [memory["text"] for memory in call("GET", "/search", params={"query": message, "limit": 1})]
    print(f"Prompt:\n{context}\nRecalled: {found}\nUser: {message}\n")  # Ask your model here.
    if learnt:
        call("POST", "/write", json=[{"action": "create", "text": learnt, "rationale": "she said so"}])


call("PUT", json={"policy": {"promotion": {"budget_chars": 2000}}})
turn("I can't eat peanuts.", learnt="Alice is allergic to peanuts.")
turn("I've moved to Porto.", learnt="Alice lives in Porto.")
call("POST", "/dream")  # or leave it to the night
while (dream := call("GET", "/dream"))["state"] != "idle":
    time.sleep(1)
if dream["error"]:
    sys.exit(dream["error"]["message"])
turn("Find me a snack.")
