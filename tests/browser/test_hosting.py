"""Behind a proxy: who counts as the owner, and what a dropped connection costs."""

import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

# A proxy_pass with only what WebSockets need: it adds no forwarding header, and Host becomes the app's own.
CONFIG = """
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
  access_log off;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  server {{
    listen 127.0.0.1:{port};
    location / {{
      proxy_pass {app};
      proxy_http_version 1.1;
      proxy_set_header Upgrade $http_upgrade;
      proxy_set_header Connection upgrade;
    }}
  }}
}}
"""


@pytest.fixture
def proxy(tmp_path):
    """`with proxy(server) as front:` runs nginx before it, on the same port each time."""
    nginx = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    if nginx is None:
        pytest.skip("nginx is not installed; install it to run the tests of hosting.")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    @contextmanager
    def running(server):
        (tmp_path / "nginx.conf").write_text(CONFIG.format(port=port, app=server.url), encoding="utf-8")
        with subprocess.Popen([nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]) as process:
            try:
                while process.poll() is None:
                    with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
                        break
                    time.sleep(0.05)
                yield SimpleNamespace(url=f"http://127.0.0.1:{port}", output=server.output)
            finally:
                process.terminate()

    return running


def can_name_a_folder(app):
    return app.open("/Your_Data?from=folder").get_by_label("Path of a folder").count() == 1


def test_a_visit_through_a_bare_proxy_is_a_strangers(server, proxy, visit):
    assert can_name_a_folder(visit(server))
    with proxy(server) as front:
        assert not can_name_a_folder(visit(front))


def test_the_owner_can_waive_the_checks_of_headers(start_server, proxy, visit):
    with proxy(start_server(TOKENLOUPE_SHARED="0")) as front:
        assert can_name_a_folder(visit(front))


def test_saved_work_outlives_a_dropped_connection_and_its_loss_is_said(start_server, proxy, visit, tmp_path):
    (tmp_path / "temp").mkdir()
    (tmp_path / "letters.txt").write_text("\n".join("abcdefghij"), encoding="utf-8")
    server = start_server(TMPDIR=tmp_path / "temp", STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL=8)

    def kept():
        return list((tmp_path / "temp").glob("tokenloupe-visitors-*/*"))

    def expect_connection(state):
        expect(page.get_by_test_id("stApp")).to_have_attribute(
            "data-test-connection-state", state, timeout=60_000
        )

    with proxy(server) as front:
        app = visit(front)
        page = app.open("/Your_Data?on=&t=byt5")
        page.locator(".st-key-tokenizer-files input[type=file]").set_input_files(tmp_path / "letters.txt")
        page.get_by_role("button", name="Save and measure").click()
        saved = page.get_by_role("heading", name="Saved: letters")
        expect(saved).to_be_visible(timeout=90_000)
        app.idle()
    expect_connection("PINGING_SERVER")
    with proxy(server):
        expect_connection("CONNECTED")
        app.idle()
        expect(saved).to_be_visible()
        assert len(kept()) == 1 and not server.data.exists()
    deadline = time.monotonic() + 60
    while kept() and time.monotonic() < deadline:
        time.sleep(0.2)
    with proxy(server):
        expect_connection("CONNECTED")
        expect(page.get_by_text("The work that you saved here has gone")).to_be_visible()
        expect(saved).to_have_count(0)
