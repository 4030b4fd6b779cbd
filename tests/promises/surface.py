"""What this checkout offers to programs. At a release, save it as releases/COMMIT.json:

python -m tests.promises.surface > tests/promises/releases/COMMIT.json
"""

import inspect
import json
import subprocess
import sys

import duckdb
import typer

import core
from core import explain
from core.cli import cli
from tests.conftest import ROOT

REPORTS = (
    "list",
    "list --corpora",
    "tokenize tea -t byt5",
    "measure LICENSE -t byt5",
    "measure LICENSE -t byt5 --sample 50%",
    "vocab byt5",
    "vocab byt5 --tokens",
    "diff byt5 ascii-chars",
    "fetch -t byt5",
)


def rows(command):
    arguments = [sys.executable, "-m", "core.cli", *command.split(), "--format", "json"]
    return json.loads(subprocess.run(arguments, cwd=ROOT, capture_output=True, check=True).stdout)


def flags():
    return {
        name: sorted(flag for p in command.params for flag in (*p.opts, *p.secondary_opts) if flag[0] == "-")
        for name, command in typer.main.get_command(cli).commands.items()
    }


def arguments():
    """Of each function: those that can be given by position, in order, then those given by name."""
    tokenizer = core.load("byt5")
    methods = ("encode", "encode_batch", "decode", "spans", "token", "token_bytes", "tokens")
    functions = {name: getattr(core, name) for name in core.__all__ if name.islower()}
    functions |= {f"explain.{name}": getattr(explain, name) for name in ("steps", "merged_from")}
    functions |= {f"Tokenizer.{name}": getattr(tokenizer, name) for name in methods}
    found = {name: inspect.signature(function).parameters.values() for name, function in functions.items()}
    return {
        name: {
            "positional": [p.name for p in each if p.kind is p.POSITIONAL_OR_KEYWORD],
            "keyword": [p.name for p in each if p.kind is p.KEYWORD_ONLY],
            "required": [p.name for p in each if p.default is p.empty and p.kind is not p.VAR_KEYWORD],
        }
        for name, each in found.items()
    }


def views():
    with duckdb.connect(ROOT / "data" / "stats.duckdb", read_only=True) as db:
        return {
            name: [f"{row[0]} {row[1]}" for row in db.execute(f"DESCRIBE {name}").fetchall()]
            for name in ("tokenizers", "compression", "vocab_stats")
        }


def names():
    """The catalog id that each name loads."""
    return {name: row["tokenizer"] for row in rows("list") for name in (row["tokenizer"], *row["models"])}


if __name__ == "__main__":
    columns = {command: list(rows(command)[0]) for command in REPORTS}
    found = {"flags": flags(), "arguments": arguments(), "columns": columns, "views": views()}
    print(json.dumps(found | {"names": names()}, indent=1))
