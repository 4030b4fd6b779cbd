"""Render a chat template that anyone may have written.

Jinja's sandbox keeps a template away from Python, but not from looping for ever or filling the
memory. So this file is also the script of a child process, which can be stopped.
"""

import json
import re
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any, NoReturn

SECONDS = 5
MAX_TEMPLATE_CHARS = 200_000
MAX_OUTPUT_CHARS = 100_000
MAX_MEMORY_BYTES = 512 << 20


def render(template: str, contexts: Sequence[Mapping[str, Any]]) -> list[str]:
    """The template's text for each context."""
    from ..errors import TokenloupeError
    from ..formats import repaired

    def refuse(cause: str) -> NoReturn:
        raise TokenloupeError(
            f"The chat template {repaired(cause)} Check the template, or change the messages."
        )

    if len(template) > MAX_TEMPLATE_CHARS:
        refuse(f"is longer than {MAX_TEMPLATE_CHARS:,} characters.")
    try:
        child = subprocess.run(
            [sys.executable, "-P", __file__],
            input=json.dumps([template, contexts]).encode(),
            capture_output=True,
            timeout=SECONDS,
        )
    except subprocess.TimeoutExpired:
        refuse(f"was stopped after {SECONDS} seconds.")
    if child.returncode:
        refuse(f"ended its process (status {child.returncode}).")
    answer = json.loads(child.stdout)
    if isinstance(answer, str):
        refuse(answer)
    return [repaired(text) for text in answer]


class _Refusal(Exception):
    """Its message goes on from "The chat template"."""


def _rendered(source: str, contexts: Sequence[Mapping[str, Any]]) -> list[str]:
    """With the settings and helpers that transformers gives templates."""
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
    template = environment.from_string(re.sub(r"(\{%[-+]?\s*(?:end)?)generation\b", r"\1with", source))
    texts = []
    for context in contexts:
        parts, size = [], 0
        for part in template.generate(context):
            parts.append(part)
            if (size := size + len(part)) > MAX_OUTPUT_CHARS:
                raise _Refusal(f"writes more than {MAX_OUTPUT_CHARS:,} characters.")
        texts.append("".join(parts))
    return texts


def _serve() -> None:
    with suppress(ImportError, ValueError, OSError):  # Windows has no such limits, and macOS refuses one.
        import resource

        resource.setrlimit(resource.RLIMIT_CPU, (2 * SECONDS, 2 * SECONDS))  # In case the parent is gone.
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    answer: list[str] | str
    try:
        answer = _rendered(*json.loads(sys.stdin.buffer.read()))
    except _Refusal as refusal:
        answer = str(refusal)
    except MemoryError:
        answer = f"needs more than {MAX_MEMORY_BYTES >> 20} MiB of memory."
    except Exception as error:
        answer = f"failed ({type(error).__name__}: {str(error)[:200]})."
    print(json.dumps(answer))


if __name__ == "__main__":
    _serve()
