"""A Hugging Face Hub on loopback, which also serves plain URLs and fails on request.

    with serve_hub() as hub:
        hub.add("acme/tiny", {"tokenizer.json": data})
        monkeypatch.setenv("HF_ENDPOINT", hub.url)

`hub.file_url(repo, file)` is a plain URL. `hub.fault` is a status code or a name from FAULTS.
"""

import hashlib
import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

FAULTS = ("silence", "stall", "trickle", "cut", "endless", "html")


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.fault = None
        self.redirect_to = None  # Another server's address, as the real Hub sends large files to a CDN.
        self.requests = []  # (path, Authorization header)
        self.repos = {}
        self.closing = threading.Event()

    def add(self, repo, files, *, token=None, commit=None):
        """Publish files and return their commit. With a token, the files are gated and the listing is not."""
        commit = commit or hashlib.sha1(repr(sorted(files.items())).encode()).hexdigest()
        self.repos[repo] = (commit, files, token)
        return commit

    def file_url(self, repo, file):
        return f"{self.url}/{repo}/resolve/main/{file}"

    def answer(self, path, authorization):
        if path.startswith("/api/models/"):
            repo, _, revision = path.removeprefix("/api/models/").partition("/revision/")
            file = None
        else:
            repo, _, rest = path[1:].partition("/resolve/")
            revision, _, file = rest.partition("/")
        if repo not in self.repos:
            return 401, b""  # The real Hub doesn't say whether a repository is missing or private.
        commit, files, token = self.repos[repo]
        if revision not in ("", "main", commit):
            return 404, b""
        if file is None:
            siblings = [{"rfilename": name, "size": len(data)} for name, data in files.items()]
            return 200, json.dumps({"id": repo, "sha": commit, "siblings": siblings}).encode()
        if token and authorization != f"Bearer {token}":
            return 401, b""
        return (200, files[file]) if file in files else (404, b"")


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, unquote(urlsplit(self.path).path)
        hub.requests.append((path, self.headers["Authorization"]))
        status, body = hub.answer(path, self.headers["Authorization"])
        with suppress(ConnectionError):
            if hub.fault == "silence":
                hub.closing.wait()
            elif isinstance(hub.fault, int):
                self._head(hub.fault, {"Retry-After": 42})
            elif hub.redirect_to and status == 200:
                self._head(302, {"Location": hub.redirect_to + self.path})
            else:
                self._body(status, b"<html>Sign in to this network</html>" if hub.fault == "html" else body)

    def _head(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()

    def _body(self, status, body):
        hub = self.server
        if hub.fault in ("trickle", "endless"):
            self._head(status, {})
            piece, pause = (b" ", 0.02) if hub.fault == "trickle" else (b" " * 65536, 0)
            while not hub.closing.wait(pause):
                self.wfile.write(piece)
            return
        self._head(status, {"Content-Length": len(body)})
        self.wfile.write(body[: len(body) // 2] if hub.fault in ("stall", "cut") else body)
        if hub.fault == "stall":
            hub.closing.wait()

    def log_message(self, *_):
        pass


@contextmanager
def serve_hub():
    with Hub() as hub:
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield hub
        finally:
            hub.closing.set()
            hub.shutdown()
