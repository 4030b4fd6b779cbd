"""The owner is whoever holds the secret: the link that carries it, and the cookie that keeps it."""

import hashlib
import html
import os
import secrets
import threading
import webbrowser
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from functools import cache
from urllib.parse import quote, urlencode

import streamlit as st
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from streamlit.web.server import server_util

from core import paths
from core.saved.secret import owner_secret, write_private

KEY = "secret"
_COOKIE_SECONDS = 400 * 24 * 3600  # The longest that browsers allow.


def shares_every_visit() -> bool:
    return os.environ.get("TOKENLOUPE_SHARED", "").strip().lower() not in ("", "0", "false", "no", "off")


def holds_secret(cookies: Mapping[str, str]) -> bool:
    return not shares_every_visit() and _is_secret(cookies.get(cookie_name(_secret()), ""))


def cookie_name(secret: str) -> str:
    """Name the cookie after the data folder's secret, since browsers share cookies among a host's ports."""
    return f"tokenloupe-owner-{hashlib.sha256(secret.encode()).hexdigest()[:8]}"


class _Unlocking:
    """Answers a link that has the secret with the cookie, and with the same address without it."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or KEY not in (request := Request(scope)).query_params:
            await self._app(scope, receive, send)
            return
        query = urlencode([pair for pair in request.query_params.multi_items() if pair[0] != KEY])
        path = "/" + quote(scope["path"].lstrip("/"))  # Two slashes would lead to another host.
        response = RedirectResponse(f"{path}?{query}" if query else path, 303, {"Cache-Control": "no-store"})
        if not shares_every_visit() and _is_secret(request.query_params[KEY].strip()):
            response.set_cookie(
                cookie_name(_secret()),
                _secret(),
                _COOKIE_SECONDS,
                secure=scope["scheme"] == "https",
                httponly=True,
                samesite="strict",
            )
        await response(scope, receive, send)


MIDDLEWARE = [Middleware(_Unlocking)]


@asynccontextmanager
async def announce(app: object) -> AsyncIterator[None]:
    """Print the owner's link as the server starts, and open it unless the server is headless."""
    host = st.get_option("server.address") or "localhost"
    link = server_util.get_url(server_util.get_display_address(host))
    if not shares_every_visit():
        link = f"{link}/?{KEY}={_secret()}"
        print(
            f"  Open this link once in each of your own browsers, and share it with nobody:\n\n  {link}\n",
            flush=True,
        )
    if not st.get_option("server.headless"):
        threading.Thread(target=_open, args=(link,), daemon=True).start()
    yield


def _open(link: str) -> None:
    """Go through a private file, as Jupyter does, since any account can read a browser's command line."""
    if not shares_every_visit():
        file = paths.data_dir().absolute() / "open.html"
        with suppress(OSError):
            write_private(file, f'<meta http-equiv="refresh" content="0;url={html.escape(link)}">')
        link = file.as_uri() if file.exists() else link.partition("?")[0]
    webbrowser.open(link)


@cache
def _secret() -> str:
    return owner_secret(paths.data_dir())


def _is_secret(given: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), _secret().encode())
