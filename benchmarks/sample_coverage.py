"""How often the 95% interval of `--sample` holds the true count, on text that a plain sample gets wrong.

python -m benchmarks.sample_coverage [--seeds 200] [--format txt --format txt.gz --format parquet]

Each line is tokenized once, and its count is looked up for every sample that holds it.
"""

import argparse
import gzip
import tempfile
from collections.abc import Iterable
from itertools import cycle
from pathlib import Path
from random import Random

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from core import load
from core.catalog import corpus_files
from core.measuring import estimates, sampling, sources
from core.progress import silent
from core.readers import ReadOptions


def cases() -> dict[str, list[str]]:
    """English web text, with Amharic where a sample easily misses it."""
    english = [line for line in corpus_files.documents("cc100/en") if line.strip()] * 2
    amharic, size = cycle(corpus_files.documents("flores/amh_Ethi")), len("".join(english).encode())

    def lines(wanted: float) -> list[str]:
        found, held = [], 0
        while held < wanted:
            found.append(next(amharic))
            held += len(found[-1].encode())
        return found

    def scattered(count: int, each: float) -> list[str]:
        mixed, random = list(english), Random(0)
        for _ in range(count):
            mixed.insert(random.randrange(len(mixed)), " ".join(lines(each)))
        return mixed

    return {
        "1% at the end is Amharic": english + lines(size / 99),
        "0.2% of the lines are 50 KB": scattered(len(english) // 500, 50_000),
        "five documents hold 30%": scattered(5, size * 0.3 / 0.7 / 5),
    }


def write(path: Path, lines: list[str]) -> None:
    if path.suffix == ".parquet":
        pq.write_table(pa.table({"text": lines}), path, row_group_size=len(lines) // 400)
        return
    data = "\n".join(lines).encode()
    path.write_bytes(gzip.compress(data, 1) if path.suffix == ".gz" else data)


def tokens_of(parts: Iterable[sources.Part], counts: dict[str, int]) -> np.ndarray:
    texts = ([text for batch in sources.batches(p) for text in batch.documents.to_pylist()] for p in parts)
    return np.array([sum(map(counts.__getitem__, own)) for own in texts], float).reshape(-1, 1)


def estimate(source: sources.Source, counts: dict[str, int], share: float, seed: int) -> tuple[float, float]:
    """The tokens and the margin."""
    strata = sampling.strata(source.parts, share, seed, silent)
    totals, deviations = zip(
        *(estimates.extrapolate(s, tokens_of(s.chosen, counts)) for s in strata), strict=True
    )
    return float(np.sum(totals)), estimates.CRITICAL * float(np.linalg.norm(np.vstack(deviations)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=200)
    parser.add_argument("--share", type=float, default=0.01)
    parser.add_argument("--format", action="append", choices=["txt", "txt.gz", "parquet"])
    arguments, tokenizer, texts = parser.parse_args(), load("gpt2"), cases()
    counts = {line: len(tokenizer.encode(line)) for line in set().union(*texts.values())}
    with tempfile.TemporaryDirectory() as folder:
        for kind in arguments.format or ["txt"]:
            for case, lines in texts.items():
                write(path := Path(folder) / f"text.{kind}", lines)
                source, truth = sources.open_source(path, ReadOptions()), sum(counts[line] for line in lines)
                found = [estimate(source, counts, arguments.share, seed) for seed in range(arguments.seeds)]
                totals, margins = np.array(found).T
                covered = np.mean(abs(totals - truth) <= margins)
                print(f"{kind:8} {case:28} covered {covered:.1%}, ±{margins.mean() / truth:.1%}", flush=True)


if __name__ == "__main__":
    main()
