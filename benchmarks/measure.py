"""Time `tokenloupe measure` beside the usual loops, as whole processes, on the 47 MB of CC-100.

python -m benchmarks.measure [ROW...]     ROW is six, two, giga, three or scale. Default: all.
"""

import json
import os
import platform
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path
from typing import NamedTuple

import psutil

from core import catalog, corpora, loading
from core.measuring.counting import CORES

ROOT = Path(__file__).parent.parent
SIX = ("gpt2", "cl100k", "o200k", "llama3", "qwen2", "deepseek-v3")
TWO = ("cl100k", "o200k")
THREE = ("llama2", "bert-uncased", "xlm-roberta")
FILE_NAMES = {"tiktoken": "ranks.tiktoken", "sentencepiece": "tokenizer.model"}


class Run(NamedTuple):
    seconds: float
    megabytes: float
    tokens: list[int]


def lay_out(folder: Path) -> None:
    """The text once and ten times over, and the tokenizers' files."""
    for name in ("line", "once", "tenfold"):
        (folder / name).mkdir()
    (folder / "line" / "line.txt").write_text("A line to warm up on.\n", encoding="utf-8")
    for corpus in (name for name in catalog.corpora() if name.startswith("cc100/")):
        data, language = corpora.fetch(corpus), corpus.removeprefix("cc100/")
        (folder / "once" / f"{language}.txt").write_bytes(data)
        for copy in range(10):
            (folder / "tenfold" / f"{copy}-{language}.txt").write_bytes(data)
    for name in ("gpt2", *TWO, *THREE):
        blueprint = loading.locate(name).blueprint
        (folder / name).mkdir()
        (folder / name / FILE_NAMES.get(blueprint.format, "tokenizer.json")).write_bytes(blueprint.data)
        (folder / name / "pattern.json").write_text(json.dumps(blueprint.settings.pattern), encoding="utf-8")


@cache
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
        while process.poll() is None:
            try:
                peak = max(peak, process.memory_info().rss)
                busy = sum(process.cpu_times()[:2])
                time.sleep(0.02)
            except psutil.NoSuchProcess:
                pass
        seconds = time.perf_counter() - started
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise subprocess.SubprocessError(errors.read().decode(errors="replace"))
        result = Run(seconds, peak / 1e6, [row["tokens"] for row in json.load(output)])
    work = f"{tool} on {text} with {' '.join(tokenizers)}"
    print(
        f"{work}: {seconds:.1f} s, {busy:.1f} s of CPU, {peak / 1e6:,.0f} MB", result.tokens, file=sys.stderr
    )
    return result


def warm_up(folder: Path) -> None:
    run(folder, "tokenloupe", "line", ("gpt2", "llama2"))
    run(folder, "gigatoken", "line", ("cl100k",))
    run(folder, "transformers", "line", ("llama2",))


def compare(work: str, beside: str, ours: Run, theirs: float, target: float) -> str:
    ratio = theirs / ours.seconds
    verdict = "met" if ratio >= target else "missed"
    return (
        f"| {work} | {ours.seconds:.1f} s | {beside} | {theirs:.1f} s | {ratio:.2f}× | {target}×, {verdict} |"
    )


def row(folder: Path, name: str) -> str:
    if name == "six":
        ours, loop = run(folder, "tokenloupe", "once", SIX), run(folder, "transformers", "once", SIX[:1])
        return compare(", ".join(SIX), "6 × gpt2's `transformers` loop", ours, 6 * loop.seconds, 10)
    if name == "two":
        ours, loop = run(folder, "tokenloupe", "once", TWO), run(folder, "tiktoken", "once", TWO)
        return compare(", ".join(TWO), "`tiktoken` loops", ours, loop.seconds, 2)
    if name == "giga":
        ours, bare = run(folder, "tokenloupe", "tenfold", TWO), run(folder, "gigatoken", "tenfold", TWO)
        return compare("The same, ten times the text", "bare gigatoken", ours, bare.seconds, 0.5)
    if name == "three":
        ours, loop = run(folder, "tokenloupe", "once", THREE), run(folder, "transformers", "once", THREE)
        return compare(", ".join(THREE), "`transformers` loops", ours, loop.seconds, 2)
    once, tenfold = (run(folder, "tokenloupe", text, SIX) for text in ("once", "tenfold"))
    slower, larger = tenfold.seconds / once.seconds, tenfold.megabytes / once.megabytes
    verdict = "met" if slower <= 11 and larger <= 1.3 and tenfold.megabytes < 2000 else "missed"
    return (
        f"| The six, ten times the text | {tenfold.seconds:.1f} s, {tenfold.megabytes:,.0f} MB "
        f"| the 47 MB run | {once.seconds:.1f} s, {once.megabytes:,.0f} MB "
        f"| {slower:.1f}× the time, {larger:.2f}× the memory | 11×, 1.3× and 2 GB, {verdict} |"
    )


def main() -> None:
    every = ["six", "two", "giga", "three", "scale"]
    if not set(sys.argv[1:]) <= set(every):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as name:
        lay_out(Path(name))
        warm_up(Path(name))
        rows = [row(Path(name), each) for each in sys.argv[1:] or every]
    print(f"{CORES} cores, {platform.system()} {platform.machine()}, Python {platform.python_version()}\n")
    print(
        "| Work | Tokenloupe | Beside | Its time | Ratio | Target |\n|---|---|---|---|---|---|",
        *rows,
        sep="\n",
    )


if __name__ == "__main__":
    main()
