"""The whole bill of an agent's log, against a loop of transformers' apply_chat_template that only counts.

Run it from the checkout: python -m benchmarks.chat [--requests N] [MODEL...]
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer as Backend
from transformers import PreTrainedTokenizerFast

from core.resolve import chat_models
from core.resolve.lookup import Resolver
from tests.billing import agents
from tests.chat.conversations import with_parsed_arguments

STEPS = 20  # Requests in a conversation.


def loop(tokenizer: Any, log: Path) -> int:
    total = 0
    with open(log, encoding="utf-8") as lines:
        for request in (json.loads(line)["request"] for line in lines):
            messages, options = with_parsed_arguments(request["messages"]), {"add_generation_prompt": True}
            total += len(
                tokenizer.apply_chat_template(messages, request["tools"], return_dict=False, **options)
            )
    return total


def timed(work: Callable[..., int], *arguments: Any) -> tuple[int, float]:
    start = time.perf_counter()
    return work(*arguments), time.perf_counter() - start


def command(log: Path, name: str) -> int:
    """The bill as a user gets it, start-up and loading included."""
    line = [sys.executable, "-m", "core.cli", "measure", str(log), "--chat", "-t", name, "--format", "json"]
    return json.loads(subprocess.run(line, capture_output=True, check=True).stdout)[0]["tokens"]


def against_loop(folder: Path, names: list[str], requests: int) -> None:
    records = agents.agent_log(
        requests // STEPS,
        STEPS,
        faults=["minify_results", "unused_tools"],
        tools=8,
        system_words=300,
        at_once=10,
    )
    log = agents.write(folder / "agent.jsonl", records)
    print(f"{'model':16}{'tokens':>14}{'bill, s':>10}{'loop, s':>10}{'speed':>8}")
    for name in names:
        model = chat_models.locate_model(Resolver(), name)
        assert model.files and model.format
        reference = PreTrainedTokenizerFast(
            tokenizer_object=Backend.from_buffer(model.files.blueprint.data),
            chat_template=model.format.template,
            **model.format.variables,
        )
        ours, theirs = timed(command, log, name), timed(loop, reference, log)
        if ours[0] != theirs[0]:
            raise SystemExit(f"{name}: the counts differ.")
        print(f"{name:16}{ours[0]:14,}{ours[1]:10.1f}{theirs[1]:10.1f}{theirs[1] / ours[1]:7.1f}×")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=["qwen3"])
    parser.add_argument("--requests", type=int, default=20_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        against_loop(Path(folder), arguments.models, arguments.requests)


if __name__ == "__main__":
    main()
