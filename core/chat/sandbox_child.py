"""The script of the process that renders templates. It imports nothing of Tokenloupe's.

It reads a line [template, count, seconds] and that many contexts, and answers each with a line
[text, null] or [null, cause]. A cause goes on from "The chat template".
"""

import faulthandler
import json
import re
import signal
import sys
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from typing import TYPE_CHECKING, NoReturn

if TYPE_CHECKING:
    from jinja2 import Template

MAX_ADDED_CHARS = 100_000  # A prompt may have this many, and MAX_GROWTH for each byte of its request.
MAX_GROWTH = 20
MAX_MEMORY_BYTES = 512 << 20
TIMED_OUT = -signal.SIGPROF if hasattr(signal, "SIGPROF") else 1


class _Refusal(Exception):
    pass


@lru_cache(16)
def _compiled(source: str) -> "Template":
    """Compile with the settings and helpers that transformers gives templates."""
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    def raise_exception(message: object) -> NoReturn:
        raise _Refusal(f"refuses this conversation: {str(message)[:200].rstrip('.')}.")

    environment = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
    )
    environment.filters["tojson"] = lambda value, ensure_ascii=False, **options: json.dumps(
        value, ensure_ascii=ensure_ascii, **options
    )
    environment.globals["raise_exception"] = raise_exception
    environment.globals["strftime_now"] = lambda pattern: datetime.now().strftime(pattern)
    # {% generation %} only marks the assistant's text for training.
    return environment.from_string(re.sub(r"(\{%[-+]?\s*(?:end)?)generation\b", r"\1with", source))


def _rendered(source: str, context: bytes) -> str:
    parts, room = [], MAX_ADDED_CHARS + MAX_GROWTH * len(context)
    for part in _compiled(source).generate(json.loads(context)):
        parts.append(part)
        if (room := room - len(part)) < 0:
            raise _Refusal(f"adds more than {MAX_ADDED_CHARS:,} characters to the request.")
    return "".join(parts)


def _answer(source: str, context: bytes) -> str:
    try:
        return json.dumps([_rendered(source, context), None])
    except _Refusal as refusal:
        cause = str(refusal)
    except MemoryError:
        cause = f"needs more than {MAX_MEMORY_BYTES >> 20} MiB of memory."
    except Exception as error:
        cause = f"failed ({type(error).__name__}: {str(error)[:200]})."
    return json.dumps([None, cause])


def _end_after(seconds: float) -> None:
    """Have the process ended, even inside C code. Processor time is fair to a busy machine; 0 cancels."""
    if hasattr(signal, "setitimer"):
        signal.setitimer(signal.ITIMER_PROF, seconds)
    elif seconds:  # Windows.
        faulthandler.dump_traceback_later(seconds, exit=True)
    else:
        faulthandler.cancel_dump_traceback_later()


def _serve() -> None:
    with suppress(ImportError, ValueError, OSError):  # Windows has no such limit, and macOS refuses it.
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    while header := sys.stdin.buffer.readline():
        source, count, seconds = json.loads(header)
        for context in [sys.stdin.buffer.readline() for _ in range(count)]:  # All first, or both sides block.
            _end_after(seconds)
            answer = _answer(source, context)
            _end_after(0)
            print(answer, flush=True)


if __name__ == "__main__":
    _serve()
