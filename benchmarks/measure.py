"""Time `tokenloupe measure` beside the usual loops, as whole processes, on the 47 MB of CC-100.

python -m benchmarks.measure [ROW...]     A ROW is a key of `ROWS` below. Default: all but fastokens.
"""

import json
import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil

from core import catalog
from core.catalog import corpus_files
from core.jobs import build as building
from core.measuring.counting import CORES
from core.resolve.lookup import Resolver

ROOT = Path(__file__).parent.parent
CC100 = [name for name in catalog.corpora() if name.startswith("cc100/")]
SIX = ("gpt2", "cl100k", "o200k", "llama3", "qwen2", "deepseek-v3")
TWO = ("cl100k", "o200k")
THREE = ("llama2", "bert-uncased", "xlm-roberta")
JSON_BPE = ("qwen2", "deepseek-v3")
SWAPPED = 0.02  # Of the characters, in each copy of the tenfold text.
FILE_NAMES = {"tiktoken": "ranks.tiktoken", "sentencepiece": "tokenizer.model"}


class Run(NamedTuple):
    seconds: float
    busy: float  # Seconds of CPU.
    megabytes: float
    tokens: list[int]


def varied(data: bytes, seed: int) -> bytes:
    """Swap some neighbouring characters, so that each copy has new lines and brings new words."""
    codes = np.frombuffer(data.decode().encode("utf-32-le"), np.uint32).copy()
    pairs = codes[: len(codes) // 2 * 2].reshape(-1, 2)
    chosen = (np.random.default_rng(seed).random(len(pairs)) < SWAPPED) & (pairs > ord("\r")).all(axis=1)
    pairs[chosen] = pairs[chosen, ::-1]
    return codes.tobytes().decode("utf-32-le").encode()


def lay_out(folder: Path) -> None:
    """The texts, each in a folder, and the tokenizers' files."""
    english = corpus_files.fetch("cc100/en")
    one_line = b" ".join(corpus_files.fetch(name) for name in CC100).replace(b"\n", b" ").replace(b"\0", b" ")
    small = {"line": b"A line to warm up on, too\n", "small": english[: english.rindex(b"\n", 0, 5000) + 1]}
    for name, data in (small | {"document": one_line + " \U0001fae8".encode()}).items():
        (folder / name).mkdir()
        (folder / name / "text.txt").write_bytes(data)
    for name in ("once", "tenfold"):
        (folder / name).mkdir()
    for corpus in CC100:
        data, language = corpus_files.fetch(corpus), corpus.removeprefix("cc100/")
        (folder / "once" / f"{language}.txt").write_bytes(data)
        for copy in range(10):
            (folder / "tenfold" / f"{copy}-{language}.txt").write_bytes(varied(data, copy))
    for name in ("gpt2", *TWO, *THREE, *JSON_BPE):
        blueprint = Resolver().locate(name).blueprint
        (folder / name).mkdir()
        (folder / name / FILE_NAMES.get(blueprint.format, "tokenizer.json")).write_bytes(blueprint.data)
        (folder / name / "pattern.json").write_text(json.dumps(blueprint.settings.pattern), encoding="utf-8")


def run(folder: Path, tool: str, text: str, tokenizers: tuple[str, ...]) -> Run:
    if tool == "tokenloupe":
        command = ["-m", "core.cli", "measure", str(folder / text), "--format", "json"]
        command += [f"--tokenizer={name}" for name in tokenizers]
    else:
        command = [
            "benchmarks/measure_rivals.py",
            tool,
            *(str(folder / name) for name in (text, *tokenizers)),
        ]
    # Both sides get compiled bytecode, as after an ordinary install.
    environment = os.environ | {
        "PYTHONPYCACHEPREFIX": str(folder / "bytecode"),
        "PYTHONDONTWRITEBYTECODE": "",
    }
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        started, peak, busy = time.perf_counter(), 0, 0.0
        process = psutil.Popen(
            [sys.executable, *command], cwd=ROOT, env=environment, stdout=output, stderr=errors
        )
        while process.returncode is None:
            try:
                peak = max(peak, process.memory_info().rss)
                busy = sum(process.cpu_times()[:2])
                process.wait(0.02)
            except (psutil.NoSuchProcess, psutil.TimeoutExpired):
                pass
        seconds = time.perf_counter() - started
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise subprocess.SubprocessError(errors.read().decode(errors="replace"))
        result = Run(seconds, busy, peak / 1e6, [row["tokens"] for row in json.load(output)])
    work = f"{tool} on {text} with {' '.join(tokenizers)}"
    print(
        f"{work}: {seconds:.1f} s, {busy:.1f} s of CPU, {peak / 1e6:,.0f} MB", result.tokens, file=sys.stderr
    )
    return result


def medians(folder: Path, text: str, jobs: Sequence[tuple[str, tuple[str, ...]]], rounds: int) -> list[Run]:
    """The middle run of each tool with its tokenizers. They take turns, as a machine's speed drifts."""
    runs = [[run(folder, tool, text, names) for tool, names in jobs] for _ in range(rounds)]
    return [statistics.median_low(own) for own in zip(*runs, strict=True)]


def line(work: str, ours: Run, beside: str, theirs: float, target: float, *, at_most: bool = False) -> str:
    ratio = ours.seconds / theirs if at_most else theirs / ours.seconds
    met = ratio <= target if at_most else ratio >= target
    return (
        f"| {work} | {ours.seconds:.2f} s | {beside} | {theirs:.2f} s "
        f"| {ratio:.2f}× {'its time' if at_most else 'as fast'} | {target}×, {'met' if met else 'missed'} |"
    )


def small(folder: Path) -> Iterator[str]:
    ours, script = medians(folder, "small", [("tokenloupe", ("o200k",)), ("tiktoken", ("o200k",))], 21)
    yield line("A 5 KB file, o200k", ours, "a tiktoken script", script.seconds, 1.3, at_most=True)


def beside(tool: str, text: str, names: tuple[str, ...], target: float, folder: Path) -> Iterator[str]:
    rounds = 1 if tool == "transformers" else 3
    ours, theirs = medians(folder, text, [("tokenloupe", names), (tool, names)], rounds)
    if tool != "transformers" and ours.tokens != theirs.tokens:
        sys.exit(f"We count {ours.tokens} on {text}, and {tool} counts {theirs.tokens}.")
    work = ", ".join(names) + (", ten times the text" if text == "tenfold" else "")
    rival = f"bare {tool}" if tool in ("gigatoken", "fastokens") else f"{tool} loops"
    yield line(work, ours, rival, theirs.seconds, target)


def six(folder: Path) -> Iterator[str]:
    ours, loop = medians(folder, "once", [("tokenloupe", SIX), ("transformers", SIX[:1])], 3)
    yield line(", ".join(SIX), ours, "6 × gpt2's transformers loop", 6 * loop.seconds, 20)


def current(folder: Path) -> Iterator[str]:
    names = ["o200k", *(e.id for e in building.default_tokenizers() if e.current and e.id != "o200k")]
    o200k, *others = medians(folder, "once", [("tokenloupe", (name,)) for name in names], 3)
    for name, ours in zip(names[1:], others, strict=True):
        yield line(name, ours, "our o200k", o200k.seconds, 2.5, at_most=True)


def memory(folder: Path) -> Iterator[str]:
    many = tuple(entry.id for entry in building.default_tokenizers())[:37]
    for work, text, names in (
        ("The six", "once", SIX),
        ("The six, ten times the text", "tenfold", SIX),
        ("o200k, the 47 MB as one document with U+1FAE8", "document", ("o200k",)),
        ("qwen3, that document", "document", ("qwen3",)),
        ("37 tokenizers, 26 bytes", "line", many),
    ):
        ours = run(folder, "tokenloupe", text, names)
        yield f"| {work} | {ours.seconds:.1f} s | {ours.busy:.1f} s of CPU | {ours.megabytes:,.0f} MB |"


ROWS: dict[str, Callable[[Path], Iterator[str]]] = {
    "small": small,
    "one": partial(beside, "tiktoken", "once", ("o200k",), 2),
    "two": partial(beside, "tiktoken", "once", TWO, 3),
    "six": six,
    "three": partial(beside, "transformers", "once", THREE, 2),
    "giga": partial(beside, "gigatoken", "tenfold", TWO, 0.8),
    "fastokens": partial(beside, "fastokens", "once", JSON_BPE, 0.8),  # Install it first.
    "current": current,
    "memory": memory,
}


def main() -> None:
    if not set(sys.argv[1:]) <= set(ROWS):
        sys.exit(__doc__)
    print(f"{CORES} cores, {platform.system()} {platform.machine()}, Python {platform.python_version()}")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        lay_out(folder)
        for tool, tokenizer in (("tokenloupe", "gpt2"), ("gigatoken", "cl100k"), ("transformers", "llama2")):
            run(folder, tool, "line", (tokenizer,))  # Compiles their bytecode.
        for each in sys.argv[1:] or [row for row in ROWS if row != "fastokens"]:
            for row in ROWS[each](folder):
                print(row, flush=True)


if __name__ == "__main__":
    main()
