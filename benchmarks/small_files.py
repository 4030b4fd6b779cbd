"""Many small files against one file with the same records, as whole runs of the command.

Run it from the checkout: python -m benchmarks.small_files [--files N] [--records N] [--rounds N]
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from tests.chat.conversations import generated

WORDS = "the ferry was late again and we waited on a cold pier while nobody brought tea or biscuits"


def sentences(count: int) -> list[str]:
    choices = random.Random(0).choices
    return [" ".join(choices(WORDS.split(), k=80)) for _ in range(count)]


def text_records(count: int) -> list[str]:
    return [json.dumps({"id": number, "text": text}) for number, text in enumerate(sentences(count))]


def requests(count: int) -> list[str]:
    return list(map(json.dumps, generated(count)))


CASES: list[tuple[str, Callable[[int], list[str]], list[str]]] = [
    (".txt", sentences, []),
    (".jsonl", text_records, []),
    (".jsonl", requests, ["--chat"]),
]


def timed(source: Path, flags: list[str]) -> tuple[float, int]:
    """Return the seconds of one run, and its tokens."""
    command = [sys.executable, "-m", "core.cli", "measure", str(source), "--format", "json", *flags]
    start = time.perf_counter()
    [row] = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return time.perf_counter() - start, row["tokens"]


def compare(one: Path, many: Path, flags: list[str], rounds: int) -> str:
    runs = [(timed(one, flags), timed(many, flags)) for _ in range(rounds)]
    (whole, expected), (apart, tokens) = (min(each) for each in zip(*runs, strict=True))
    if tokens != expected:
        raise SystemExit(f"The counts differ: {tokens} and {expected}.")
    return f"{whole:12.2f}{apart:12.2f}{apart / whole:8.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=10_000)
    parser.add_argument("--records", type=int, default=1, help="in each file")
    parser.add_argument("--rounds", type=int, default=3, help="of which the quickest counts")
    parser.add_argument("--tokenizer", default="qwen3")
    parser.add_argument("--skip-chat", action="store_true", help="which takes far longer than text")
    arguments = parser.parse_args()
    print(f"{'seconds':32}{'one file':>12}{'many files':>12}{'ratio':>8}")
    for suffix, write, flags in CASES[: -1 if arguments.skip_chat else None]:
        lines = [f"{line}\n" for line in write(arguments.files * arguments.records)]
        with tempfile.TemporaryDirectory() as scratch:
            one, many = Path(scratch, f"one{suffix}"), Path(scratch, "many")
            one.write_text("".join(lines), encoding="utf-8")
            many.mkdir()
            for start in range(0, len(lines), arguments.records):
                text = "".join(lines[start : start + arguments.records])
                (many / f"{start:08}{suffix}").write_text(text, encoding="utf-8")
            for more in ([], ["--per-document", f"{scratch}/rows.parquet"]):
                figures = compare(one, many, ["-t", arguments.tokenizer, *flags, *more], arguments.rounds)
                print(f"{' '.join([suffix, *flags, *more[:1]]):32}{figures}", flush=True)


if __name__ == "__main__":
    main()
