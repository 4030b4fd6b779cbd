"""Downloads against a real HTTP server on loopback, as a plain URL and as a Hub file."""

import hashlib
import signal
import socket
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import EntryNotFoundError

from core import convert
from core.catalog import downloads
from core.errors import TokenloupeError
from core.formats import Settings, build
from core.resolve import origins
from tests import small
from tests.hub_server import serve_hub

DATA = bytes(range(256)) * 400
SHA256 = hashlib.sha256(DATA).hexdigest()
REPO, FILE = "acme/tiny", "sub folder/tokenizer.json"


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TOKENLOUPE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def hub(cache, monkeypatch):
    with serve_hub() as hub:
        hub.add(REPO, {FILE: DATA, "README.md": b"hello"})
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        monkeypatch.delenv("HF_TOKEN", raising=False)
        monkeypatch.setattr("huggingface_hub.constants.HF_TOKEN_PATH", str(cache.parent / "no token"))
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(cache.parent / "hf home"))
        monkeypatch.setattr(downloads, "sleep", hub.waits.append)
        yield hub


@pytest.fixture
def closed_port():
    with socket.socket() as held:  # Bound but not listening, so nothing else can answer there.
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture(params=["url", "hub"])
def fetch(request, hub):
    if request.param == "url":
        return lambda: downloads.fetch_url(hub.file_url(REPO, FILE), SHA256, what="the tiny tokenizer")
    return lambda: from_hub(SHA256)


def from_hub(sha256, repo=REPO, revision=None):
    return downloads.fetch_hub(repo, FILE, revision=revision, sha256=sha256, what="the tiny tokenizer")


def files_in(cache):
    return [path.name for path in cache.rglob("*") if path.is_file()]


def test_a_download_lands_under_its_hash_and_is_not_repeated(fetch, hub, cache):
    assert downloads.find_cached(SHA256) is None
    assert fetch() == downloads.find_cached(SHA256) == cache / "files" / SHA256
    hub.requests.clear()
    assert fetch().read_bytes() == DATA
    assert (len(hub.requests), files_in(cache)) == (0, [SHA256])


def test_a_corrupt_file_heals_itself(fetch):
    fetch().write_bytes(DATA[::-1])
    assert fetch().read_bytes() == DATA


def test_downloads_at_once_all_get_the_whole_file(fetch, cache):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: fetch().read_bytes(), range(4))) == [DATA] * 4
    assert files_in(cache) == [SHA256]


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("silence", "stalled.*try again"),
        ("stall", "stalled.*try again"),
        ("cut", "cut short.*Try again"),
        ("endless", "limit of 1 MiB.*give its path"),
        ("html file", f"not the expected {SHA256}.*give its path"),
        (401, r"refused \(401\).*(HF_TOKEN|give its path)"),
        (403, r"refused \(403\).*(HF_TOKEN|give its path)"),
        (404, r"not there \(404\).*Check the name"),
        (429, r"too many requests \(429\).*42 seconds"),
        (503, "answered 503.*Try again"),
    ],
)
def test_a_fault_is_explained_leaves_nothing_and_can_be_retried(
    fetch, hub, cache, monkeypatch, fault, message
):
    hub.fault = fault
    with monkeypatch.context() as patch:
        patch.setattr(downloads, "MAX_BYTES", 1 << 20)
        if fault in ("silence", "stall"):
            patch.setattr(downloads, "TIMEOUT_SECONDS", 0.4)
        with pytest.raises(TokenloupeError, match=f"the tiny tokenizer.*{message}"):
            fetch()
    assert files_in(cache) == []
    hub.fault = None
    assert fetch().read_bytes() == DATA


@pytest.mark.parametrize("fault", [429, 502, 503, "cut"])
def test_a_passing_fault_is_waited_out(fetch, hub, fault):
    hub.fault, hub.faults_left, hub.retry_after = fault, 3, None
    assert (fetch().read_bytes(), hub.waits) == (DATA, [0.5, 1, 2])


@pytest.mark.parametrize(("asked", "waits"), [(20, [20, 20]), (3600, []), (None, [0.5, 1, 2, 4, 8])])
def test_retries_end_within_a_minute(fetch, hub, asked, waits):
    hub.fault, hub.retry_after = 429, asked
    with pytest.raises(TokenloupeError, match="too many requests"):
        fetch()
    assert hub.waits == waits


def test_a_trickle_is_given_up(fetch, hub, monkeypatch):
    hub.fault = "trickle"
    monkeypatch.setattr(downloads, "TIMEOUT_SECONDS", 1)
    with pytest.raises(TokenloupeError, match=r"slowed.*Try again"):
        fetch()


def test_a_stated_size_over_the_cap_is_refused_without_waiting_for_the_body(fetch, hub, monkeypatch):
    monkeypatch.setattr(downloads, "MAX_BYTES", len(DATA) - 1)
    hub.fault = "stall"
    with pytest.raises(TokenloupeError, match="over the limit"):
        fetch()


def test_no_network(fetch, hub, closed_port, monkeypatch):
    hub.url = closed_port
    monkeypatch.setenv("HF_ENDPOINT", closed_port)
    with pytest.raises(TokenloupeError, match=r"no connection to 127\.0\.0\.1.*tokenloupe fetch"):
        fetch()


def test_a_cache_that_cannot_be_written(fetch, hub, cache):
    cache.write_bytes(b"")  # Unlike a read-only folder, this stops root too.
    for action in (fetch, lambda: downloads.add_to_cache(DATA)):
        with pytest.raises(TokenloupeError, match=r"Can't write to the download cache.*TOKENLOUPE_CACHE"):
            action()
    assert hub.requests == []


def test_a_disk_that_fills_up_midway(fetch, cache):
    import resource

    earlier = downloads.add_to_cache(b"earlier")
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(DATA) // 2, limits[1]))
    try:
        for action in (fetch, lambda: downloads.add_to_cache(DATA)):
            with pytest.raises(TokenloupeError, match=r"Can't write to the download cache.*has room"):
                action()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert files_in(cache) == [earlier.name]


def test_adding_stores_and_heals(cache):
    downloads.add_to_cache(DATA).write_bytes(b"rot")
    assert downloads.add_to_cache(DATA) == cache / "files" / SHA256
    assert downloads.add_to_cache(DATA).read_bytes() == DATA


def test_a_gated_repository_opens_with_a_token_that_no_other_host_sees(hub, monkeypatch):
    hub.add(REPO, {FILE: DATA}, token="hf_test")
    with pytest.raises(TokenloupeError, match=rf"gated.*{hub.url}/{REPO}.*HF_TOKEN"):
        from_hub(SHA256)
    monkeypatch.setenv("HF_TOKEN", "hf_test")
    with serve_hub() as cdn:
        cdn.add(REPO, {FILE: DATA, "other": b"other"})
        hub.redirect_to = cdn.url.replace("127.0.0.1", "localhost")
        assert from_hub(SHA256).read_bytes() == DATA
        downloads.fetch_url(cdn.file_url(REPO, "other"), hashlib.sha256(b"other").hexdigest(), what="other")
    assert {token for _, token in cdn.requests} == {None}


def test_an_unpinned_file_is_stored_by_its_hash_remembered_and_healed(hub):
    assert from_hub(None).name == SHA256
    hub.requests.clear()
    assert (from_hub(None).name, hub.requests) == (SHA256, [])
    from_hub(None).write_bytes(b"rot")
    assert from_hub(None).read_bytes() == DATA


def test_the_revision_is_the_one_asked_for(hub):
    commit = hub.add(REPO, {FILE: DATA})
    with pytest.raises(TokenloupeError, match="404"):
        from_hub(None, revision="0" * 40)
    assert from_hub(None, revision=commit).name == SHA256


def test_a_listing_is_fresh_when_online_and_remembered_when_not(hub, closed_port, monkeypatch):
    assert downloads.hub_listing(REPO)[1] == {FILE: len(DATA), "README.md": 5}
    commit = hub.add(REPO, {"vocab.txt": b"abc"})
    assert downloads.hub_listing(REPO) == downloads.hub_listing(REPO, commit) == (commit, {"vocab.txt": 3})
    monkeypatch.setenv("HF_ENDPOINT", closed_port)
    assert downloads.hub_listing(REPO) == (commit, {"vocab.txt": 3})
    with pytest.raises(TokenloupeError, match="no connection"):
        downloads.hub_listing("acme/other")


@pytest.mark.parametrize(
    ("fault", "message"),
    [("html", "not a file list"), ("cut", "cut short"), (401, "misspelled"), (429, "HF_TOKEN raises")],
)
def test_a_listing_that_fails(hub, fault, message):
    hub.fault = fault
    with pytest.raises(TokenloupeError, match=message):
        downloads.hub_listing(REPO)


def test_offline_mode_and_malformed_names_make_no_request(hub, monkeypatch):
    with pytest.raises(TokenloupeError, match="owner/name"):
        from_hub(None, repo="my models/tiny/v2")
    with pytest.raises(TokenloupeError, match="not a SHA-256"):
        from_hub("abc")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(TokenloupeError, match="HF_HUB_OFFLINE"):
        from_hub(SHA256)
    assert hub.requests == []


def ids(address):
    return build(origins.from_hub(address, Settings()).blueprint).encode("a")


@pytest.fixture
def letters(hub):
    hub.add("acme/letters", {"vocab.txt": b"[UNK]\na\n##b\n", "large/vocab.txt": b"[UNK]\n##b\na\n"})
    return "acme/letters"


@pytest.mark.parametrize("fault", ["html", "html file"])
def test_a_proxys_page_is_not_kept(hub, letters, cache, fault):
    hub.fault = fault
    for action in (lambda: ids(letters), lambda: from_hub(None)):
        with pytest.raises(TokenloupeError, match="proxy"):
            action()
    hub.fault = None
    assert (ids(letters), from_hub(None).name) == ([1], SHA256)


def test_a_page_that_an_earlier_release_kept_is_replaced(hub, cache):
    from_hub(None)
    [memo] = (cache / "hub").iterdir()
    memo.write_text(downloads.add_to_cache(b"<html>Sign in</html>").name)
    assert from_hub(None).name == SHA256


@pytest.mark.parametrize("status", [429, 503])
def test_a_busy_hub_is_asked_again_unless_the_cache_can_answer(hub, letters, status):
    hub.fault, hub.faults_left, hub.retry_after = status, 2, 1
    assert ids(letters) == [1]
    hub.faults_left = 4
    assert from_hub(SHA256).name == SHA256
    hub.faults_left, hub.requests = 100, []
    assert (ids(letters), len(hub.requests)) == ([1], 1)


def test_files_in_hf_home_are_used_offline(hub, letters, monkeypatch):
    hf_hub_download(letters, "vocab.txt", endpoint=hub.url)
    with monkeypatch.context() as patch, pytest.raises(TokenloupeError, match="no tokenizer_config"):
        patch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
        ids(letters)
    with pytest.raises(EntryNotFoundError):  # From now on, HF_HOME knows that there is none.
        hf_hub_download(letters, "tokenizer_config.json", endpoint=hub.url)
    hf_hub_download(REPO, FILE, endpoint=hub.url)
    hub.requests.clear()
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert (ids(letters), from_hub(SHA256, revision="0" * 40).name, hub.requests) == ([1], SHA256, [])


def test_a_tokenizer_json_in_hf_home_is_refused_without_its_config(hub, monkeypatch, tmp_path):
    small.train(tmp_path / "tokenizer.json")
    hub.add("someone/json", {"tokenizer.json": (tmp_path / "tokenizer.json").read_bytes()})
    hf_hub_download("someone/json", "tokenizer.json", endpoint=hub.url)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(TokenloupeError, match="no tokenizer_config"):
        ids("someone/json")


def test_a_design_stops_where_the_files_of_the_named_repository_are_refused(hub, tmp_path):
    with pytest.raises(TokenloupeError, match=r"gated.*length limit.*name llama3"):
        convert("meta-llama/Meta-Llama-3-8B", output=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_damaged_file_is_called_so_offline(fetch, hub, closed_port, monkeypatch):
    fetch().write_bytes(b"rot")
    hub.url = closed_port
    monkeypatch.setenv("HF_ENDPOINT", closed_port)
    with pytest.raises(TokenloupeError, match=r"^The cached copy of the tiny tokenizer is damaged"):
        fetch()


def test_the_token_can_be_withheld(hub, letters, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_test")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    assert (ids(letters), {token for _, token in hub.requests}) == ([1], {None})


@pytest.mark.parametrize(
    ("token", "message"), [("hf_old", "rejected your token"), ("hf_“x", "Copy it again")]
)
def test_a_bad_token_is_not_called_a_gated_repository(hub, monkeypatch, token, message):
    hub.add(REPO, {FILE: DATA}, token="hf_test")
    monkeypatch.setenv("HF_TOKEN", token)
    with pytest.raises(TokenloupeError, match=message) as raised:
        from_hub(SHA256)
    assert "gated" not in str(raised.value) and token not in str(raised.value)


def test_a_revision_and_a_subfolder_can_be_named(hub, letters):
    commit = hub.add(letters, {"vocab.txt": b"[UNK]\n##b\n##c\na\n"}, branch="refs/pr/1")
    ends = ["", "/large", "/large@main", "@refs/pr/1", f"@{commit}"]
    assert all(origins.HUB_ID.fullmatch(letters + end) for end in ends)
    assert [ids(letters + end) for end in ends] == [[1], [2], [2], [3], [3]]
    assert origins.from_hub(f"{letters}@refs/pr/1", Settings()).revision == commit


def test_the_systems_certificates_are_trusted(hub, tmp_path, monkeypatch):
    from huggingface_hub import close_session

    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=proxy -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    system = ssl.get_default_verify_paths()._replace(openssl_cafile=str(certificate))
    with serve_hub(tls) as proxy, monkeypatch.context() as patch:
        proxy.add(REPO, {FILE: DATA})
        patch.setenv("HF_ENDPOINT", proxy.url)
        url = proxy.file_url(REPO, FILE)
        fetches = (lambda: from_hub(SHA256), lambda: downloads.fetch_url(url, SHA256, what="it"))
        for fetch in fetches:
            with pytest.raises(TokenloupeError, match="certificate is not trusted"):
                fetch()
        for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
            patch.delenv(name, raising=False)
        patch.setattr(ssl, "get_default_verify_paths", lambda: system)
        try:
            for fetch in fetches:
                close_session()
                fetch().unlink()
        finally:
            close_session()
