"""The script of the process that renders templates. It imports nothing of Tokenloupe's.

It reads a line [kind, source, sizes, seconds] and a marshalled context of each size. It answers each with
a line [null, result] or [fault, detail].
"""

import faulthandler
import json
import marshal
import os
import re
import signal
import sys
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from types import BuiltinMethodType
from typing import TYPE_CHECKING, Any, NoReturn

if TYPE_CHECKING:
    from jinja2 import Template

MAX_ADDED_CHARS = 100_000  # A prompt may have this many, and MAX_GROWTH for each byte of its request.
MAX_GROWTH = 20
MAX_MEMORY_BYTES = 512 << 20
TIMED_OUT = -signal.SIGPROF if hasattr(signal, "SIGPROF") else 1
_encode = json.JSONEncoder(ensure_ascii=False).encode


class _Fault(Exception):
    """Its arguments are the fault's name and a detail."""


@lru_cache(1)
def _environment_type() -> Any:
    """Make Jinja's immutable sandbox remember its verdicts, which would take most of a template's time."""
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    names_of_dict, verdicts = frozenset(dir(dict)), dict[tuple[type, str], bool]()

    class QuickSandbox(ImmutableSandboxedEnvironment):
        def getattr(self, obj: Any, attribute: str) -> Any:
            if type(obj) is dict and attribute not in names_of_dict:
                return obj[attribute] if attribute in obj else self.undefined(obj=obj, name=attribute)
            return super().getattr(obj, attribute)

        def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
            if (key := (type(obj), attr)) not in verdicts:  # Jinja's rules go by these two alone.
                verdicts[key] = super().is_safe_attribute(obj, attr, value)
            return verdicts[key]

        def call(self, context: Any, function: Any, /, *arguments: Any, **options: Any) -> Any:
            is_method = type(function) is BuiltinMethodType and type(function.__self__) in (str, dict)
            if is_method and options.keys() <= {"_loop_vars", "_block_vars"}:
                return function(*arguments)
            return super().call(context, function, *arguments, **options)

    return QuickSandbox


@lru_cache(16)
def _compile(source: str) -> "Template":
    """Compile with the settings and helpers that transformers gives templates."""

    def raise_exception(message: object) -> NoReturn:
        raise _Fault("refused", str(message)[:200].rstrip(".!"))

    environment = _environment_type()(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
    )
    environment.filters["tojson"] = _to_json
    environment.globals["raise_exception"] = raise_exception
    # {% generation %} only marks the assistant's text for training.
    return environment.from_string(re.sub(r"(\{%[-+]?\s*(?:end)?)generation\b", r"\1with", source))


def _to_json(value: Any, ensure_ascii: bool = False, **options: Any) -> str:
    if ensure_ascii or options:
        return json.dumps(value, ensure_ascii=ensure_ascii, **options)
    return _encode(value)


def _render_template(source: str, packed: bytes) -> str:
    context = marshal.loads(packed)
    if day := context.get("strftime_now"):
        context["strftime_now"] = datetime.fromisoformat(day).strftime
    text, room = [], MAX_ADDED_CHARS + MAX_GROWTH * len(packed)
    for part in _compile(source).generate(context):
        text.append(part)
        if (room := room - len(part)) < 0:
            raise _Fault("long", "")
    return "".join(text)


def _render_harmony(folder: str, packed: bytes) -> list[int]:
    import openai_harmony as harmony

    os.environ["TIKTOKEN_ENCODINGS_BASE"] = folder
    context = marshal.loads(packed)
    conversation = harmony.Conversation.from_messages(
        list(map(harmony.Message.from_dict, context["messages"]))
    )
    if context["opens_reply"]:
        return _harmony_encoding().render_conversation_for_completion(conversation, harmony.Role.ASSISTANT)
    return _harmony_encoding().render_conversation_for_training(conversation)


@lru_cache(1)
def _harmony_encoding() -> Any:
    import openai_harmony as harmony

    return harmony.load_harmony_encoding(harmony.HarmonyEncodingName.HARMONY_GPT_OSS)


def _answer(kind: str, source: str, packed: bytes) -> str:
    render = _render_harmony if kind == "harmony" else _render_template
    try:
        return json.dumps([None, render(source, packed)])
    except _Fault as fault:
        return json.dumps(fault.args)
    except MemoryError:
        return json.dumps(["memory", ""])
    except Exception as error:
        return json.dumps(["failed", f"{type(error).__name__}: {str(error)[:200]}"])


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
        kind, source, sizes, seconds = json.loads(header)
        for context in list(map(sys.stdin.buffer.read, sizes)):  # All first, or both sides block.
            _end_after(seconds)
            answer = _answer(kind, source, context)
            _end_after(0)
            print(answer, flush=True)


if __name__ == "__main__":
    _serve()
