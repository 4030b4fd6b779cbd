"""The download cache. A file is named by its SHA-256, and appears whole or not at all.

Requests to the Hub use huggingface_hub's client and token, but not its retries, whose waits have no cap.
Its own cache in HF_HOME is read, and never written.
"""

import hashlib
import json
import os
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from time import monotonic, sleep
from typing import Any
from urllib.parse import quote, urlsplit

from ..errors import TokenloupeError
from ..formats import is_web_page
from ..paths import cache_dir
from ..text.messages import say, sentences

MAX_BYTES = 256 << 20
TIMEOUT_SECONDS = 20.0
MIN_BYTES_PER_SECOND = 2 << 10
MAX_RETRIES = 5
_SHA256 = re.compile("[0-9a-f]{64}")

Listing = tuple[str, dict[str, int]]  # A repository's commit, and each file's size (0 if a mirror omits it).


class Unreachable(TokenloupeError):
    """The server is out of reach or out of order, so what was fetched earlier is the best that there is."""


class HeldFiles(dict[str, int]):
    """The files of a repository that HF_HOME holds, which need not be all of them."""


@dataclass
class RetryBudget:
    """The time left for failed tries and the waits between them. The files of one tokenizer share it."""

    seconds: float = 55.0


def find_cached(sha256: str) -> Path | None:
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

    with _scratch(cache_dir() / "files"), _wrap_http_errors(what, url, replacing=sha256):
        return _accept(_download(httpx2.stream, url, RetryBudget()), sha256)


def fetch_hub(
    repo: str,
    file: str,
    *,
    revision: str | None,
    sha256: str | None,
    what: str,
    budget: RetryBudget | None = None,
) -> Path:
    """Get a file of a Hugging Face repository. With no hash, the first copy fetched is the one used after."""
    metadata = _metadata_path(repo, revision, file)
    known = sha256 or "".join(_SHA256.findall(_read(metadata).decode("latin-1"))[:1])
    if known and _is_wanted(data := _read(_place(known)), known) and not is_web_page(data):
        return _place(known)
    with _scratch(cache_dir() / "files"), _wrap_http_errors(what, f"{_endpoint()}/{repo}", repo, known):
        path = _accept(_read_hub_file(repo, file, revision, sha256, budget or RetryBudget()), sha256)
    if not sha256:
        _write(metadata, path.name.encode())
    return path


def hub_listing(repo: str, revision: str | None = None, budget: RetryBudget | None = None) -> Listing:
    """List a repository. Where the Hub is out of reach, give its last listing, or what HF_HOME holds."""
    from huggingface_hub.utils import validate_repo_id

    at = f"/revision/{quote(revision, safe='')}" if revision else ""
    url, metadata = f"{_endpoint()}/api/models/{repo}{at}?blobs=true", _metadata_path(repo, revision, "")
    earlier = _parse_listing(_read(metadata)) or _listing_in_hf_home(repo, revision)
    try:
        with _wrap_http_errors(say("the file list of {repository}", repository=repo), url, repo):
            validate_repo_id(repo)
            body = _download_from_hub(url, RetryBudget(0) if earlier else budget or RetryBudget())
        if not (listing := _parse_listing(body)):
            raise Unreachable(
                say("The answer of {url} is not a file list. Check HF_ENDPOINT and any proxy.", url=url)
            )
    except Unreachable:
        if earlier:
            return earlier
        raise
    with suppress(TokenloupeError):  # A read-only cache can still hold the files themselves.
        _write(metadata, body)
    return listing


def is_unknown_to_hf_home(repo: str, file: str, revision: str) -> bool:
    """Whether HF_HOME has neither this file nor a record that the repository lacks it."""
    from huggingface_hub import try_to_load_from_cache

    return try_to_load_from_cache(repo, file, revision=revision) is None


def _read_hub_file(
    repo: str, file: str, revision: str | None, sha256: str | None, budget: RetryBudget
) -> bytes:
    from huggingface_hub import hf_hub_url, try_to_load_from_cache

    for at in (revision, "main") if sha256 else (revision,):
        theirs = try_to_load_from_cache(repo, file, revision=at)
        if isinstance(theirs, str) and _is_wanted(data := _read(Path(theirs)), sha256):
            return data
    return _download_from_hub(hf_hub_url(repo, file, revision=revision, endpoint=_endpoint()), budget)


def _download_from_hub(url: str, budget: RetryBudget) -> bytes:
    from huggingface_hub import get_session
    from huggingface_hub.utils import build_hf_headers

    return _download(partial(get_session().stream, headers=build_hf_headers()), url, budget)


def _download(stream: Callable[..., Any], url: str, budget: RetryBudget) -> bytes:
    """Download a file. If the server is busy or the line is cut, try again while the budget lasts."""
    import httpx2

    timeout, retries = TIMEOUT_SECONDS, count()
    while True:
        started = monotonic()
        try:
            with stream("GET", url, timeout=timeout, follow_redirects=True) as response:
                return _read_body(response.raise_for_status())
        except (httpx2.HTTPStatusError, httpx2.ReadError, httpx2.RemoteProtocolError) as error:
            answer, retry = getattr(error, "response", None), next(retries)
            wait = (answer and _asked_wait(answer)) or 2**retry / 2
            budget.seconds -= monotonic() - started + wait
            if (answer and not _is_busy(answer)) or retry == MAX_RETRIES or budget.seconds < 0:
                raise
        sleep(wait)
        timeout = min(timeout, budget.seconds + 2)


def _read_body(response: Any) -> bytes:
    data, started = bytearray(), monotonic()
    _check_size(int(response.headers.get("Content-Length", 0)))
    for chunk in response.iter_bytes():
        data += chunk
        _check_size(len(data))
        if len(data) < MIN_BYTES_PER_SECOND * (monotonic() - started - TIMEOUT_SECONDS):
            raise TokenloupeError(say("It slowed to a trickle. Try again later."))
    return bytes(data)


def _is_busy(response: Any) -> bool:
    return response.is_server_error or response.status_code in (408, 429)


def _asked_wait(response: Any) -> int | None:
    """Return the seconds that the server asks us to wait, if it says."""
    from huggingface_hub.utils import parse_ratelimit_headers

    if (limit := parse_ratelimit_headers(response.headers)) and not limit.remaining:
        return limit.reset_in_seconds
    seconds = response.headers.get("Retry-After", "")
    return int(seconds) if seconds.isdecimal() else None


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
        raise TokenloupeError(say("A web page came in its place. Check HF_ENDPOINT and any proxy."))
    raise TokenloupeError(
        say(
            "Its SHA-256 is {found}, not the expected {expected}. The file has changed, or a proxy replaced "
            "it. If you trust the new one, download it yourself and give its path.",
            found=hashlib.sha256(data).hexdigest(),
            expected=sha256,
        )
    )


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise TokenloupeError(
            say("It is over the limit of {limit} MiB. Download it and give its path.", limit=MAX_BYTES >> 20)
        )


@contextmanager
def _wrap_http_errors(what: str, url: str, repo: str = "", replacing: str = "") -> Iterator[None]:
    """Turn a failed request into a message. `replacing` is the hash that the cache did not hold intact."""
    import httpx2
    from huggingface_hub.errors import OfflineModeIsEnabled

    try:
        yield
    except (httpx2.HTTPError, httpx2.InvalidURL, OfflineModeIsEnabled, ValueError, TokenloupeError) as error:
        if isinstance(error, httpx2.HTTPStatusError):
            why, may_pass = _explain_status(error.response, repo), _is_busy(error.response)
        else:
            why = _explain_error(error, url, repo)
            may_pass = not isinstance(error, ValueError | TokenloupeError | httpx2.LocalProtocolError)
        is_damaged = replacing and find_cached(replacing)
        damage = say("The cached copy of {file} is damaged.", file=what) if is_damaged else None
        failure = say("Can't download {file} from {url}.", file=what, url=url)
        raise (Unreachable if may_pass else TokenloupeError)(sentences(damage, failure, why)) from error


def _explain_error(error: Exception, url: str, repo: str) -> str:
    import httpx2
    from huggingface_hub import errors

    match error:
        case TokenloupeError():
            return error.message
        case errors.OfflineModeIsEnabled():
            return say("HF_HUB_OFFLINE is set. Unset it, or give a local file's path.")
        case httpx2.ConnectError() if _is_untrusted(error):
            return say(
                "Its certificate is not trusted ({cause}). Install your proxy's, or set SSL_CERT_FILE.",
                cause=error,
            )
        case httpx2.ConnectError() | httpx2.ConnectTimeout() | httpx2.ProxyError():
            return say(
                "There is no connection to {host} ({cause}). Check the network. For a machine without one, "
                "run `tokenloupe fetch` elsewhere and copy the cache folder.",
                host=urlsplit(url).hostname,
                cause=error,
            )
        case httpx2.TimeoutException():
            return say("It stalled. Check the network and try again.")
        case httpx2.NetworkError() | httpx2.RemoteProtocolError():
            return say("It was cut short ({cause}). Try again.", cause=error)
        case UnicodeEncodeError() | httpx2.LocalProtocolError():  # Their own text may show the token.
            return say("HF_TOKEN holds a character that no token has. Copy it again.")
        case errors.HFValidationError():
            return say("{name!r} is not a Hugging Face id. Give it as owner/name.", name=repo)
    return say("The answer is not the file. Check HF_ENDPOINT and any proxy.")


def _is_untrusted(error: BaseException | None) -> bool:
    import ssl

    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error is not None


def _explain_status(response: Any, repo: str) -> str:
    status = response.status_code
    if status == 429:
        return sentences(
            say("There were too many requests (429)."),
            say("Try again in {seconds:,} seconds.", seconds=_asked_wait(response) or 300),
            say("Setting HF_TOKEN raises the limit.") if repo else None,
        )
    if status == 401 and repo and "Authorization" in response.request.headers:
        return say("The Hub rejected your token (401). Renew or unset HF_TOKEN, or run `hf auth login`.")
    if status in (401, 403) and repo:
        return say(
            "Access was refused ({status}), so {repository} is gated, private or misspelled. Accept its "
            "terms at {url}, then set HF_TOKEN or run `hf auth login`.",
            status=status,
            repository=repo,
            url=f"{_endpoint()}/{repo}",
        )
    if status in (401, 403):
        return say(
            "Access was refused ({status}). Get the file from its maker and give its path.", status=status
        )
    if status in (404, 410):
        return say(
            "It is not there ({status}). Check the name, or get the file elsewhere and give its path.",
            status=status,
        )
    return say("The server answered {status}. Try again later.", status=status)


def _endpoint() -> str:
    """Read HF_ENDPOINT on each call, since huggingface_hub reads it only when it is imported."""
    return (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")


def _place(sha256: str) -> Path:
    if not _SHA256.fullmatch(sha256):
        raise TokenloupeError(
            say("{text!r} is not a SHA-256 hash. Give 64 hexadecimal digits in lower case.", text=sha256)
        )
    return cache_dir() / "files" / sha256


def _metadata_path(repo: str, revision: str | None, file: str) -> Path:
    """Return where a Hub file's hash is kept, or with no file its repository's listing."""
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
            say(
                "Can't write to the download cache at {folder}: {cause}. "
                "Set TOKENLOUPE_CACHE to a folder that you can write to and that has room.",
                folder=parent,
                cause=error.strerror,
            )
        ) from error


def _write(path: Path, data: bytes) -> None:
    with _scratch(path.parent) as folder:
        (folder / path.name).write_bytes(data)
        (folder / path.name).replace(path)
