"""Render chat templates that anyone may have written.

Jinja's sandbox keeps a template away from Python, but not from looping for ever or filling the memory.
So templates run in a child process with limits. It is kept for the next call, since starting one costs
as much as rendering a thousand requests.
"""

import atexit
import json
import marshal
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from queue import Empty, Full, LifoQueue
from typing import Any

from ..errors import TokenloupeError
from ..formats import repair
from ..text.messages import say
from . import sandbox_child
from .chunks import Refusal

SECONDS = 5  # Of processor time, for each request.
MAX_TEMPLATE_CHARS = 200_000
MAX_STOPS = 3  # In one call. A template that hangs on every request would take hours.
SENT_BYTES = 4 << 20  # At a time, which bounds the child's memory.

Child = subprocess.Popen[bytes]
_idle: LifoQueue[Child] = LifoQueue(4)


def render(template: str, contexts: Sequence[Mapping[str, Any]]) -> list[str | Refusal]:
    """Give the template's text for each context."""
    if len(template) > MAX_TEMPLATE_CHARS:
        raise TokenloupeError(
            say("The chat template is longer than {limit:,} characters.", limit=MAX_TEMPLATE_CHARS)
        )
    return [repair(text) if isinstance(text, str) else text for text in _run("template", template, contexts)]


def render_harmony(ranks: bytes, conversations: Sequence[Mapping[str, Any]]) -> list[list[int] | Refusal]:
    """Give openai-harmony's ids for each conversation.

    The library downloads its vocabulary unless the environment names a folder with it, and only the
    child's environment is safe to change.
    """
    if not conversations:
        return []
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "o200k_base.tiktoken").write_bytes(ranks)
        return _run("harmony", folder, conversations)


def _run(kind: str, source: str, contexts: Sequence[Mapping[str, Any]]) -> list[Any]:
    packed = list(map(_pack, contexts))
    distinct = list(dict.fromkeys(packed))
    answers: list[Any] = []
    stops = 0
    while len(answers) < len(distinct):
        answered, status = _exchange(kind, source, list(_next_contexts(distinct, len(answers))))
        answers += answered
        if status is not None:
            cause = _explain("slow" if status == sandbox_child.TIMED_OUT else "ended", str(status))
            answers.append(Refusal(cause))
            if (stops := stops + 1) == MAX_STOPS:
                raise TokenloupeError(cause)
    by_context = dict(zip(distinct, answers, strict=True))
    return [by_context[each] for each in packed]


def _pack(context: Mapping[str, Any]) -> bytes:
    """Pack a context with marshal, which is quick. The child, which is not trusted, answers in JSON."""
    try:
        return marshal.dumps(dict(context), 2)
    except ValueError:  # A program passed an object that is not JSON's.
        return marshal.dumps(json.loads(json.dumps(context, default=str)), 2)


def _explain(fault: str, detail: str) -> str:
    match fault:
        case "refused":
            return say("The chat template refuses this conversation: {cause}.", cause=repair(detail))
        case "long":
            limit = sandbox_child.MAX_ADDED_CHARS
            return say("The chat template adds more than {limit:,} characters to the request.", limit=limit)
        case "memory":
            limit = sandbox_child.MAX_MEMORY_BYTES >> 20
            return say("The chat template needs more than {limit} MiB of memory.", limit=limit)
        case "slow":
            return say("The chat template was stopped after {seconds} seconds.", seconds=SECONDS)
        case "ended":
            return say("The chat template ended its process (status {status}).", status=detail)
    return say("The chat template failed ({cause}).", cause=repair(detail))


def _next_contexts(packed: list[bytes], start: int) -> Iterator[bytes]:
    size = 0
    while start < len(packed) and size < SENT_BYTES:
        yield packed[start]
        size, start = size + len(packed[start]), start + 1


def _exchange(kind: str, source: str, packed: list[bytes]) -> tuple[list[Any], int | None]:
    """Give the answers that came, and the child's status if it ended before the last."""
    child = _take()
    assert child.stdin and child.stdout
    answers: list[Any] = []
    try:
        with suppress(BrokenPipeError):  # Its status says why.
            header = json.dumps([kind, source, list(map(len, packed)), SECONDS]).encode() + b"\n"
            child.stdin.write(b"".join([header, *packed]))
            child.stdin.flush()
        while len(answers) < len(packed) and (line := child.stdout.readline()).endswith(b"\n"):
            fault, value = json.loads(line)
            answers.append(Refusal(_explain(fault, value)) if fault else value)
        return answers, None if len(answers) == len(packed) else child.wait()
    finally:
        _release(child, reusable=len(answers) == len(packed))


def _take() -> Child:
    with suppress(Empty):
        while (child := _idle.get_nowait()).poll() is not None:
            _release(child, reusable=False)
        return child
    command = [sys.executable, "-P", sandbox_child.__file__]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)


def _release(child: Child, *, reusable: bool) -> None:
    with suppress(Full):
        if reusable:
            _idle.put_nowait(child)
            return
    with suppress(BrokenPipeError), child:  # Leaving it closes the pipes and waits.
        child.kill()


@atexit.register
def _stop_idle() -> None:
    while not _idle.empty():
        _release(_idle.get(), reusable=False)


if hasattr(os, "register_at_fork"):  # A fork must not speak to its parent's children.
    os.register_at_fork(after_in_child=_idle.queue.clear)
