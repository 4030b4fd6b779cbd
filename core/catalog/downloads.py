"""The download cache. A file is named by its SHA-256, and appears whole or not at all.

huggingface_hub talks to the Hub. Its own cache in HF_HOME is read, and never written.
"""

import hashlib
import json
import os
import re
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from ..errors import TokenloupeError
from ..formats import is_web_page
from ..paths import cache_dir

MAX_BYTES = 256 << 20
TIMEOUT_SECONDS = 20.0
MIN_BYTES_PER_SECOND = 2 << 10
_SHA256 = re.compile("[0-9a-f]{64}")

Listing = tuple[str, dict[str, int]]  # A repository's commit, and each file's size (0 if a mirror omits it).


class Unreachable(TokenloupeError):
    """The server is out of reach or out of order, so what was fetched earlier is the best that there is."""


class HeldFiles(dict[str, int]):
    """The files of a repository that HF_HOME holds, which need not be all of them."""


def cached(sha256: str) -> Path | None:
    """Find the file with this hash. Its content is not checked."""
    return _place(sha256) if os.path.isfile(_place(sha256)) else None


def add_to_cache(data: bytes) -> Path:
    path = _place(hashlib.sha256(data).hexdigest())
    if not _is_wanted(_read(path), path.name):
        _write(path, data)
    return path


def fetch_url(url: str, sha256: str, *, what: str) -> Path:
    """Get the file with this hash, from the cache if it is intact there. Messages call it `what`."""
    if _is_wanted(_read(_place(sha256)), sha256):
        return _place(sha256)
    import httpx2

    data, started = bytearray(), time.monotonic()
    with (
        _scratch(cache_dir() / "files"),
        _explaining(what, url, replacing=sha256),
        httpx2.stream("GET", url, timeout=TIMEOUT_SECONDS, follow_redirects=True) as response,
    ):
        _check_size(int(response.raise_for_status().headers.get("Content-Length", 0)))
        for chunk in response.iter_bytes():
            data += chunk
            _check_size(len(data))
            if len(data) < MIN_BYTES_PER_SECOND * (time.monotonic() - started - TIMEOUT_SECONDS):
                raise ValueError("it slowed to a trickle. Try again later.")
        return _accept(bytes(data), sha256)


def fetch_hub(repo: str, file: str, *, revision: str | None, sha256: str | None, what: str) -> Path:
    """Get a file of a Hugging Face repository. With no hash, the first copy fetched is the one used after."""
    known = sha256 or "".join(_SHA256.findall(_read(_memo(repo, revision, file)).decode("latin-1"))[:1])
    if known and _is_wanted(data := _read(_place(known)), known) and not is_web_page(data):
        return _place(known)
    with _scratch(cache_dir() / "files") as folder, _explaining(what, f"{_endpoint()}/{repo}", repo, known):
        path = _accept(_read_hub_file(repo, file, revision, sha256, folder), sha256)
    if not sha256:
        _write(_memo(repo, revision, file), path.name.encode())
    return path


def _read_hub_file(repo: str, file: str, revision: str | None, sha256: str | None, scratch: Path) -> bytes:
    import huggingface_hub as hub
    from huggingface_hub.utils import HfHubHTTPError, tqdm

    class SizeCheck(tqdm):
        """A hidden progress bar, which is the library's only hook into a transfer."""

        def __init__(self, total: int | None, **_: object) -> None:
            super().__init__(total=total, disable=True)
            _check_size(total or 0)

        def update(self, n: Any = 1) -> None:
            self.n += n
            _check_size(self.n)

    for at in (revision, "main") if sha256 else (revision,):
        theirs = hub.try_to_load_from_cache(repo, file, revision=at)
        if isinstance(theirs, str) and _is_wanted(data := _read(Path(theirs)), sha256):
            return data
    place: dict[str, Any] = {"revision": revision, "endpoint": _endpoint()}
    with suppress(HfHubHTTPError):  # With no network, fail now and not after every retry.
        hub.get_hf_file_metadata(hub.hf_hub_url(repo, file, **place), timeout=TIMEOUT_SECONDS)
    return _read(Path(hub.hf_hub_download(repo, file, cache_dir=scratch, tqdm_class=SizeCheck, **place)))


def hub_listing(repo: str, revision: str | None = None) -> Listing:
    """List a repository. Where the Hub is out of reach, give its last listing, or what HF_HOME holds."""
    from huggingface_hub.utils import build_hf_headers, hf_raise_for_status, http_backoff, validate_repo_id

    at = f"/revision/{quote(revision, safe='')}" if revision else ""
    url, memo = f"{_endpoint()}/api/models/{repo}{at}?blobs=true", _memo(repo, revision, "")
    earlier = _parse_listing(_read(memo)) or _listing_in_hf_home(repo, revision)
    options: dict[str, Any] = {"max_retries": 0 if earlier else 3, "retry_on_exceptions": ()}
    try:
        with _explaining(f"the file list of {repo}", url, repo):
            validate_repo_id(repo)
            response = http_backoff(
                "GET", url, headers=build_hf_headers(), timeout=TIMEOUT_SECONDS, **options
            )
            hf_raise_for_status(response)
        if not (listing := _parse_listing(response.content)):
            raise Unreachable(f"The answer of {url} is not a file list. Check HF_ENDPOINT and any proxy.")
    except Unreachable:
        if earlier:
            return earlier
        raise
    with suppress(TokenloupeError):  # A read-only cache can still hold the files themselves.
        _write(memo, response.content)
    return listing


def _parse_listing(body: bytes) -> Listing | None:
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        info = json.loads(body)
        return str(info["sha"]), {each["rfilename"]: int(each.get("size") or 0) for each in info["siblings"]}
    return None


def _listing_in_hf_home(repo: str, revision: str | None) -> Listing | None:
    from huggingface_hub import snapshot_download

    with suppress(OSError, ValueError):
        folder = Path(snapshot_download(repo, revision=revision, local_files_only=True, allow_patterns=[]))
        files = [path for path in folder.rglob("*") if path.is_file()]
        return folder.name, HeldFiles({f.relative_to(folder).as_posix(): f.stat().st_size for f in files})
    return None


def _accept(data: bytes, sha256: str | None) -> Path:
    if _is_wanted(data, sha256):
        return add_to_cache(data)
    if not sha256:
        raise ValueError("a web page came in its place. Check HF_ENDPOINT and any proxy.")
    raise ValueError(
        f"its SHA-256 is {hashlib.sha256(data).hexdigest()}, not the expected {sha256}. The file has "
        "changed, or a proxy replaced it. If you trust the new one, download it yourself and give its path."
    )


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"it is over the limit of {MAX_BYTES >> 20} MiB. Download it and give its path.")


@contextmanager
def _explaining(what: str, url: str, repo: str = "", replacing: str = "") -> Iterator[None]:
    """Turn a failed request into a message. `replacing` is the hash that the cache did not hold intact."""
    import httpx2
    from huggingface_hub import errors

    try:
        yield
    except (httpx2.HTTPError, httpx2.InvalidURL, errors.EntryNotFoundError, OSError, ValueError) as error:
        lasting = False
        match cause := error.__cause__ if isinstance(error, errors.LocalEntryNotFoundError) else error:
            case httpx2.HTTPStatusError(response=answer) | errors.HfHubHTTPError(response=answer):
                why, lasting = _refusal(answer, repo), answer.is_client_error and answer.status_code != 429
            case errors.OfflineModeIsEnabled():
                why = "HF_HUB_OFFLINE is set. Unset it, or give a local file's path."
            case httpx2.ConnectError() if "CERTIFICATE_VERIFY" in str(cause):
                why = f"its certificate is not trusted ({cause}). Install your proxy's, or set SSL_CERT_FILE."
            case httpx2.ConnectError() | httpx2.ConnectTimeout() | httpx2.ProxyError():
                why = (
                    f"no connection to {urlsplit(url).hostname} ({cause}). Check the network. For a machine "
                    "without one, run `tokenloupe fetch` elsewhere and copy the cache folder."
                )
            case httpx2.TimeoutException():
                why = "it stalled. Check the network and try again."
            case httpx2.NetworkError() | httpx2.RemoteProtocolError():
                why = f"it was cut short ({cause}). Try again."
            case UnicodeEncodeError() | httpx2.LocalProtocolError():  # Their own text may show the token.
                why, lasting = "HF_TOKEN holds a character that no token has. Copy it again.", True
            case errors.HFValidationError():
                why, lasting = f"{repo!r} is not a Hugging Face id. Give it as owner/name.", True
            case OSError(errno=int()):  # The disk's fault.
                raise
            case ValueError():
                why, lasting = str(cause), True
            case _:
                why = "the answer is not the file. Check HF_ENDPOINT and any proxy."
        damage = f"The cached copy of {what} is damaged. " if replacing and cached(replacing) else ""
        kind = TokenloupeError if lasting else Unreachable
        raise kind(f"{damage}Can't download {what} from {url}: {why}") from error


def _refusal(response: Any, repo: str) -> str:
    status, seconds = response.status_code, response.headers.get("Retry-After", "")
    if status == 429:
        wait = f"{seconds} seconds" if seconds.isdecimal() else "a few minutes"
        token = " Setting HF_TOKEN raises the limit." if repo else ""
        return f"too many requests (429). Try again in {wait}.{token}"
    if status == 401 and repo and "Authorization" in response.request.headers:
        return "the Hub rejected your token (401). Renew or unset HF_TOKEN, or run `hf auth login` again."
    if status in (401, 403) and repo:
        return (
            f"access was refused ({status}), so {repo} is gated, private or misspelled. Accept its terms at "
            f"{_endpoint()}/{repo}, then set HF_TOKEN or run `hf auth login`."
        )
    if status in (401, 403):
        return f"access was refused ({status}). Get the file from its maker and give its path."
    if status in (404, 410):
        return f"it is not there ({status}). Check the name, or get the file elsewhere and give its path."
    return f"the server answered {status}. Try again later."


def _endpoint() -> str:
    """Read HF_ENDPOINT on each call, since huggingface_hub reads it only when it is imported."""
    return (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")


def _place(sha256: str) -> Path:
    if not _SHA256.fullmatch(sha256):
        raise TokenloupeError(f"{sha256!r} is not a SHA-256 hash. Give 64 hexadecimal digits in lower case.")
    return cache_dir() / "files" / sha256


def _memo(repo: str, revision: str | None, file: str) -> Path:
    """Name the note of a Hub file's hash, or with no file that of its repository's listing."""
    return cache_dir() / "hub" / hashlib.sha256(json.dumps([repo, revision, file]).encode()).hexdigest()


def _is_wanted(data: bytes, sha256: str | None) -> bool:
    return hashlib.sha256(data).hexdigest() == sha256 if sha256 else not is_web_page(data)


def _read(path: Path) -> bytes:
    with suppress(OSError):
        return path.read_bytes()
    return b""


@contextmanager
def _scratch(parent: Path) -> Iterator[Path]:
    """Give a folder to write in, and remove it afterwards."""
    try:
        parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(".part", dir=parent) as folder:
            yield Path(folder)
    except OSError as error:
        raise TokenloupeError(
            f"Can't write to the download cache at {parent}: {error.strerror}. "
            "Set TOKENLOUPE_CACHE to a folder that you can write to and that has room."
        ) from error


def _write(path: Path, data: bytes) -> None:
    with _scratch(path.parent) as folder:
        (folder / path.name).write_bytes(data)
        (folder / path.name).replace(path)
