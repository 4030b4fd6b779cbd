"""The download cache. A file is named by its SHA-256, and appears whole or not at all."""

import hashlib
import json
import os
import re
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, urlsplit

from .errors import TokenloupeError
from .paths import cache_dir

MAX_BYTES = 256 << 20
MAX_LISTING_BYTES = 32 << 20
# A download ends when a span of TIMEOUT_SECONDS brings nothing, or only a trickle.
TIMEOUT_SECONDS = 20.0
MIN_BYTES_PER_SECOND = 2 << 10

_SHA256 = re.compile("[0-9a-f]{64}")


class Unreachable(TokenloupeError):
    """No answer came, so what was fetched earlier is the best that there is."""


@dataclass(frozen=True)
class _Request:
    url: str
    what: str
    repo: str | None = None
    headers: dict[str, str] = field(default_factory=dict, repr=False)

    def failure(self, cause: str) -> str:
        return f"Can't download {self.what} from {self.url}: {cause}"


def cached(sha256: str) -> Path | None:
    """The file with this hash if it is there. Its content is not checked."""
    path = _place(sha256)
    return path if os.path.isfile(path) else None


def keep(data: bytes) -> Path:
    """Put bytes in the cache."""
    sha256 = hashlib.sha256(data).hexdigest()
    if not _is_intact(sha256):
        _write(_place(sha256), data)
    return _place(sha256)


def fetch_url(url: str, sha256: str, *, what: str) -> Path:
    """The file with this hash, downloaded unless the cache holds it intact. Messages call it `what`."""
    return _place(sha256) if _is_intact(sha256) else _download(_Request(url, what), sha256)


def fetch_hub(repo: str, file: str, *, revision: str | None, sha256: str | None, what: str) -> Path:
    """A file of a Hugging Face repository. With no hash, the first copy fetched is the one used after."""
    known = sha256 or _recall(repo, revision, file).decode("ascii", "replace")
    if (sha256 or _SHA256.fullmatch(known)) and _is_intact(known):
        return _place(known)
    from huggingface_hub import hf_hub_url

    url = hf_hub_url(_checked_repo(repo), file, revision=revision, endpoint=_endpoint())
    path = _download(_hub_request(url, what, repo), sha256)
    if not sha256:
        _write(_memo(repo, revision, file), path.name.encode())
    return path


def hub_listing(repo: str, revision: str | None = None) -> tuple[str, dict[str, int]]:
    """A repository's commit and each file's size (0 where a mirror omits it). Offline, its last listing."""
    at = f"/revision/{quote(revision, safe='')}" if revision else ""
    url, what = f"{_endpoint()}/api/models/{_checked_repo(repo)}{at}?blobs=true", f"the file list of {repo}"
    try:
        body = b"".join(_chunks(_hub_request(url, what, repo), MAX_LISTING_BYTES))
    except Unreachable:
        if listing := _parse_listing(_recall(repo, revision, "")):
            return listing
        raise
    if not (listing := _parse_listing(body)):
        raise TokenloupeError(
            _Request(url, what).failure("the answer is not a file list. Check HF_ENDPOINT and any proxy.")
        )
    with suppress(TokenloupeError):  # A read-only cache can still hold the files themselves.
        _write(_memo(repo, revision, ""), body)
    return listing


def _parse_listing(body: bytes) -> tuple[str, dict[str, int]] | None:
    try:
        info = json.loads(body)
        return str(info["sha"]), {each["rfilename"]: int(each.get("size") or 0) for each in info["siblings"]}
    except (ValueError, LookupError, TypeError, RecursionError):
        return None


def _place(sha256: str) -> Path:
    if not _SHA256.fullmatch(sha256):
        raise TokenloupeError(f"{sha256!r} is not a SHA-256 hash. Give 64 hexadecimal digits in lower case.")
    return cache_dir() / "files" / sha256


def _is_intact(sha256: str) -> bool:
    try:
        with open(_place(sha256), "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == sha256
    except OSError:
        return False


def _memo(repo: str, revision: str | None, file: str) -> Path:
    """Where the last answer about a Hub file, or with no file about its repository, is noted."""
    return cache_dir() / "hub" / hashlib.sha256(json.dumps([repo, revision, file]).encode()).hexdigest()


def _recall(repo: str, revision: str | None, file: str) -> bytes:
    try:
        return _memo(repo, revision, file).read_bytes()
    except OSError:
        return b""


@contextmanager
def _draft(folder: Path) -> Iterator[Path]:
    """A name to write under and then rename. Whatever is left under it is removed."""
    draft = folder / f"{uuid.uuid4().hex}.part"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield draft
    except OSError as error:
        raise TokenloupeError(
            f"Can't write to the download cache at {folder}: {error.strerror}. "
            "Set TOKENLOUPE_CACHE to a folder that you can write to and that has room."
        ) from error
    finally:
        with suppress(OSError):
            draft.unlink()


def _write(path: Path, data: bytes) -> None:
    with _draft(path.parent) as draft:
        draft.write_bytes(data)
        draft.replace(path)


def _download(request: _Request, sha256: str | None) -> Path:
    digest = hashlib.sha256()
    with _draft(cache_dir() / "files") as draft:
        with open(draft, "wb") as file:
            for chunk in _chunks(request, MAX_BYTES):
                file.write(chunk)
                digest.update(chunk)
        found = digest.hexdigest()
        if sha256 and found != sha256:
            raise TokenloupeError(
                request.failure(
                    f"its SHA-256 is {found}, not the expected {sha256}. The file has changed, or a proxy "
                    "replaced it. If you trust the new one, download it yourself and give its path."
                )
            )
        return draft.replace(_place(found))


def _endpoint() -> str:
    """Read on each call, since huggingface_hub reads it only when it is imported."""
    return (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")


def _checked_repo(repo: str) -> str:
    from huggingface_hub.utils import validate_repo_id

    try:
        validate_repo_id(repo)
    except ValueError:
        raise TokenloupeError(f"{repo!r} is not a Hugging Face id. Give it as owner/name.") from None
    return repo


def _hub_request(url: str, what: str, repo: str) -> _Request:
    """The library gives the address and the token. Its own transfer has no size cap and retries for long."""
    from huggingface_hub import get_token, is_offline_mode

    token = get_token()
    request = _Request(url, what, repo, {"Authorization": f"Bearer {token}"} if token else {})
    if is_offline_mode():
        raise Unreachable(request.failure("HF_HUB_OFFLINE is set. Unset it, or give a local file's path."))
    if token and not (token.isascii() and token.isprintable()):
        raise TokenloupeError(request.failure("HF_TOKEN holds a character that no token has. Copy it again."))
    return request


def _chunks(request: _Request, limit: int) -> Iterator[bytes]:
    import httpx

    try:
        with httpx.stream(
            "GET", request.url, headers=request.headers, timeout=TIMEOUT_SECONDS, follow_redirects=True
        ) as response:
            if response.status_code != 200:
                cause = _refusal(response.status_code, response.headers.get("Retry-After", ""), request.repo)
                raise TokenloupeError(request.failure(cause))
            stated = int(response.headers.get("Content-Length", 0))
            yield from _policed(response.iter_bytes(), request, stated, limit)
    except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
        raise Unreachable(
            request.failure(
                f"no connection to {urlsplit(request.url).hostname} ({error}). Check the network. For a "
                "machine without one, run `tokenloupe fetch` elsewhere and copy the cache folder."
            )
        ) from error
    except httpx.TimeoutException as error:
        cause = f"it stalled for {TIMEOUT_SECONDS:g} seconds. Check the network and try again."
        raise Unreachable(request.failure(cause)) from error
    except (httpx.NetworkError, httpx.RemoteProtocolError) as error:
        raise TokenloupeError(request.failure(f"it was cut short ({error}). Try again.")) from error
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise TokenloupeError(request.failure(f"{error} Check the address and any proxy.")) from error


def _policed(chunks: Iterable[bytes], request: _Request, stated: int, limit: int) -> Iterator[bytes]:
    too_large = f"it is over the limit of {limit >> 20} MiB. Download it yourself and give its path."
    if stated > limit:
        raise TokenloupeError(request.failure(too_large))
    size, mark, marked_at = 0, 0, time.monotonic()
    for chunk in chunks:
        size += len(chunk)
        if size > limit:
            raise TokenloupeError(request.failure(too_large))
        if (span := time.monotonic() - marked_at) >= TIMEOUT_SECONDS:
            if size - mark < MIN_BYTES_PER_SECOND * span:
                cause = f"it slowed to under {MIN_BYTES_PER_SECOND >> 10} KiB a second. Try again later."
                raise TokenloupeError(request.failure(cause))
            mark, marked_at = size, time.monotonic()
        yield chunk


def _refusal(status: int, retry_after: str, repo: str | None) -> str:
    if status == 429:
        wait = f"{retry_after} seconds" if retry_after.isdecimal() else "a few minutes"
        token = " Setting HF_TOKEN raises the limit." if repo else ""
        return f"too many requests (429). Try again in {wait}.{token}"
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
