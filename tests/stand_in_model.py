"""A model server on the loopback that records what a real host sends. It speaks Anthropic's streaming API."""

import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import stand_in_editor


class StandInModel(ThreadingHTTPServer):
    """Use it in a `with`. It makes the `calls`, each a tool's name and input, one to a reply, and then says "Done".

    It answers slowwave's own requests as the editor, and keeps those apart in `edits`.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.calls, self.edits = [], [], []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def expect(self, *calls):
        """Start a new conversation."""
        self.requests, self.calls = [], list(calls)

    @property
    def prompt(self):
        """All that the conversation's first request with tools held; a host's side requests have none."""
        return json.dumps(next(each for each in self.requests if each.get("tools")), ensure_ascii=False)

    @property
    def tool_results(self):
        last = [each for each in self.requests if each.get("tools")][-1]
        blocks = [block for m in last["messages"] if isinstance(m["content"], list) for block in m["content"]]
        return [json.dumps(b.get("content"), ensure_ascii=False) for b in blocks if b["type"] == "tool_result"]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if not self.path.partition("?")[0].endswith("/messages"):
            return self.send_error(404)
        asked = _editors_request(request)
        (self.server.edits if asked else self.server.requests).append(request)
        text = stand_in_editor.answer(asked) if asked else "Done."
        call = self.server.calls.pop(0) if self.server.calls and request.get("tools") else None
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for event in _events(request["model"], call, text):
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())
        return None

    def log_message(self, *arguments):
        pass


def _editors_request(request):
    content = request["messages"][0]["content"]
    text = content if isinstance(content, str) else content[-1].get("text", "")
    return json.loads(text) if text.startswith("{") and '"instructions"' in text else None


def _events(model, call, text):
    id = uuid.uuid4().hex
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": text}
    if call:
        block = {"type": "tool_use", "id": f"toolu_{id}", "name": call[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
    usage = {"input_tokens": 9, "output_tokens": 5}
    message = {"id": f"msg_{id}", "type": "message", "role": "assistant", "model": model, "content": [], "usage": usage}
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]
