"""Compare ways to start the rows of new tokens, by bits per byte on FLORES. Needs the `models` extra.

python -m benchmarks.new_rows
python -m benchmarks.new_rows --model distilbert/distilgpt2 --train cc100/de --test flores/deu_Latn
"""

import argparse
import json
import math
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForCausalLM, PreTrainedTokenizerFast

from core import extend
from core.catalog import corpus_files

SENTENCES_IN_A_PASSAGE = 10


def by_position(pieces: Any, everything: Any) -> Any:
    weights = 0.5 ** torch.arange(len(pieces))
    return weights @ pieces / weights.sum()


def norm_matched(pieces: Any, everything: Any) -> Any:
    return pieces.mean(0) * pieces.norm(dim=1).mean() / pieces.mean(0).norm()


# Each takes the rows of a token's pieces, and the mean of all old rows.
WAYS: dict[str, Callable[[Any, Any], Any]] = {
    "plain mean": lambda pieces, everything: pieces.mean(0),
    "mean, with the pieces' norm": norm_matched,
    "mean, halving by position": by_position,
    "first piece": lambda pieces, everything: pieces[0],
    "mean of all rows": lambda pieces, everything: everything,
}


def bits_per_byte(model: Any, name: str, corpus: str, passages: int) -> float:
    tokenizer, sentences = PreTrainedTokenizerFast.from_pretrained(name), corpus_files.documents(corpus)
    starts = range(0, len(sentences), len(sentences) // passages)[:passages]
    texts, nats = [" ".join(sentences[at : at + SENTENCES_IN_A_PASSAGE]) for at in starts], 0.0
    for text in texts:
        ids = torch.tensor([[0, *tokenizer.encode(text, add_special_tokens=False)]])
        nats += model(ids, labels=ids).loss.item() * (ids.shape[1] - 1)
    return nats / math.log(2) / len("".join(texts).encode())


def compare(given: argparse.Namespace, folder: str) -> None:
    extend(given.model, given.train, add=4000, weights=True, output=folder)
    spelled = list(map(json.loads, Path(folder, "token_map.jsonl").read_text().splitlines()))

    def measured(model: Any, name: str) -> list[float]:
        sizes = {given.test: given.passages, "flores/eng_Latn": 3 * given.passages}  # Few hold a new token.
        return [bits_per_byte(model, name, corpus, passages) for corpus, passages in sizes.items()]

    before = measured(AutoModelForCausalLM.from_pretrained(given.model, dtype=torch.float32), given.model)
    print(f"| New rows | {given.test} | English |\n| (the base) | {before[0]:.3f} | {before[1]:.3f} |")
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    for way in ["ours", *list(WAYS)[: given.ways]]:
        for rows in () if way == "ours" else {model.get_input_embeddings().weight, model.lm_head.weight}:
            everything = rows[: spelled[0]["id"]].mean(0)
            for token in spelled:
                rows[token["id"]] = WAYS[way](rows[token["from"]], everything)
        cells = (
            f"{new:.3f}, {new / old - 1:+.1%}"
            for old, new in zip(before, measured(model, folder), strict=True)
        )
        print(f"| {way} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--train", default="cc100/nl")
    parser.add_argument("--test", default="flores/nld_Latn")
    parser.add_argument("--passages", type=int, default=12)
    parser.add_argument("--ways", type=int, default=len(WAYS), help="How many others to try.")
    with tempfile.TemporaryDirectory() as temporary, torch.no_grad():
        compare(parser.parse_args(), temporary)
