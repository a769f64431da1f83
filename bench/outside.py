"""Telegram, a site and a language model on one loopback port, all of which answer at once."""
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

SUMMARY: str = json.dumps({"summary": "It is about editing.", "key_points": [], "tags": ["editing"], "category": "Notes"})


class Outside(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.address = f"127.0.0.1:{self.server_port}"
        self.files: dict[str, tuple[str, bytes]] = {}
        self.updates: list[dict[str, Any]] = []
        self.replies: dict[int, list[tuple[float, str]]] = {}
        self.confirmed: int = 0
        self.news = threading.Condition()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Krawl hangs up on its long poll when it stops."""

    def bot_settings(self, people: int) -> dict[str, str]:
        return {
            "KRAWL_TELEGRAM_TOKEN": "1:bench", "KRAWL_TELEGRAM_API_URL": f"http://{self.address}",
            "KRAWL_OWNERS": ",".join(f"telegram:{person + 1}" for person in range(people)),
            "KRAWL_FETCH_ALLOW": self.address, "KRAWL_SITE_PAUSE_SECONDS": "0",
        }

    def model_settings(self) -> dict[str, str]:
        return {"KRAWL_LLM_URL": f"http://{self.address}/v1", "KRAWL_LLM_MODEL": "instant"}

    def publish(self, kind: str, body: bytes) -> str:
        with self.news:
            path = f"/{len(self.files)}"
            self.files[path] = kind, body
        return f"http://{self.address}{path}"

    def article(self, text: str) -> str:
        paragraphs = "".join(f"<p>{text[start : start + 500]}</p>" for start in range(0, len(text), 500))
        return self.publish("text/html", f"<meta charset=utf-8><title>{text[:20]}</title><article>{paragraphs}</article>".encode())

    def send(self, person: int, text: str) -> None:
        with self.news:
            number, who = len(self.updates), {"id": person, "type": "private", "is_bot": False, "first_name": "P"}
            message = {"message_id": number + 1, "date": int(time.time()), "chat": who, "from": who, "text": text}
            self.updates.append({"update_id": number, "message": message})
            self.news.notify_all()

    def say(self, person: int, text: str) -> tuple[float, str]:
        """The seconds until the reply, and the reply."""
        replies: list[tuple[float, str]] = []
        self.replies[person] = replies
        began = time.perf_counter()
        self.send(person, text)
        with self.news:
            assert self.news.wait_for(lambda: replies, 900), f"no reply to {text}"
        return replies[0][0] - began, replies[0][1]

    def bot_call(self, method: str, given: dict[str, Any]) -> object:
        with self.news:
            if method == "getupdates":
                self.news.wait_for(lambda: self.updates[given.get("offset", self.confirmed) :], given["timeout"])
                self.confirmed = given.get("offset", self.confirmed)
                return self.updates[self.confirmed :]
            if method in ("sendmessage", "editmessagetext"):
                if not given["text"].startswith("⏳"):
                    self.replies.get(given["chat_id"], []).append((time.perf_counter(), given["text"]))
                    self.news.notify_all()
                return {"message_id": 1, "date": 1, "chat": {"id": given["chat_id"], "type": "private"}, "text": "x"}
        return {"id": 1, "username": "bench_bot"} if method == "getme" else True


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Outside

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def answer(self, kind: str, body: bytes) -> None:
        self.wfile.write(f"HTTP/1.1 200 OK\r\nContent-Type: {kind}\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body)

    def do_GET(self) -> None:
        self.answer(*self.server.files[self.path])

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path.startswith("/bot"):
            result = self.server.bot_call(self.path.rpartition("/")[2].lower(), json.loads(body))
            return self.answer("application/json", json.dumps({"ok": True, "result": result}).encode())
        delta = {"content": SUMMARY if b"key_points" in body and b'"tools"' not in body else "It says so [1]."}
        event = json.dumps({"choices": [{"index": 0, "delta": delta, "finish_reason": "stop"}]})
        self.answer("text/event-stream", f"data: {event}\n\ndata: [DONE]\n\n".encode())
