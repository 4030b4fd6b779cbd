"""Tables for a terminal, in Markdown and in LaTeX, and output that can't be written."""

import os
import random
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from pylatexenc.latex2text import LatexNodes2Text
from rich.cells import cell_len

from core.text.columns import COLUMNS, Column, number
from core.text.latex import to_latex
from core.text.tables import to_markdown, to_terminal
from tests.billing import agents
from tests.conftest import ROOT
from tests.shown import compile_latex

AWKWARD = st.text("a é_*`[]()<>|~&$#%{}\\^!-;/", min_size=1).map(str.strip).filter(bool)


def random_rows(seed):
    """A table of any shape: many columns, long words, other scripts, intervals and empty cells."""
    pick = random.Random(seed)
    alphabets = [
        "ab ",
        "WM",
        "mw%# ",
        "il. ",
        "茶の한 ",
        'é\\{}$&^_~"<|-[*\n\0',
        "×≈…␣ąæß ",
        "0123456789abcdef",
    ]

    def text(alphabet, longest):
        return "".join(pick.choices(alphabet, k=pick.randint(1, longest)))

    rows = [{} for _ in range(pick.choice([1, 3, 70]))]
    for key in pick.sample(list(COLUMNS), pick.randint(1, 14)):
        alphabet, longest, scale = (
            pick.choice(alphabets),
            pick.choice([5, 30, 400]),
            10 ** pick.randint(-6, 9),
        )
        for row in rows:
            row[key] = pick.uniform(-1, 1) * scale if COLUMNS[key].format else text(alphabet, longest)
            if key in ("change", "premium", "tokens"):
                row |= {f"{key}_low": row[key] * 0.9, f"{key}_high": row[key] * 1.1}
    return rows, text(pick.choice(alphabets), 200)


@given(AWKWARD)
def test_a_markdown_reader_gets_the_text_back(text):
    table = to_markdown([{"a": text, "n": 1}], {"a": Column(text), "n": Column("n")})
    parsed = MarkdownIt("gfm-like", {"linkify": False}).parse(table)
    cells = [
        [(part.type, part.content) for part in cell.children] for cell in parsed if cell.type == "inline"
    ]
    assert cells == [[("text", each)] for each in (text, "n", text, "1")]


@given(st.text("ab_*[]&$#%{}-", min_size=1, max_size=20))
def test_a_latex_reader_gets_the_text_back(text):
    cell = to_latex([{"a": text}], ["a"]).partition("\\midrule\n")[2].partition(" \\\\\n")[0]
    assert LatexNodes2Text().latex_to_text(cell) == text


def test_latex_has_plain_headings_an_interval_in_one_cell_and_a_caption():
    row = {"model": "gpt-5", "model_detail": "o200k", "tokens": 2536768863.0, "ties": []}
    row |= {"change": -0.25, "change_low": -0.26, "change_high": -0.24}
    latex = to_latex([row], ["model", "tokens", "change", "change_low", "ties"], "50% Dutch")
    assert r"\caption{50\% Dutch}" in latex
    assert r"gpt-5 (o200k) & 2,536,768,863 & $-$25.0\% {[}$-$26.0, $-$24.0{]} & -- \\" in latex
    assert "Change in tokens" in latex and "low" not in latex


def test_any_table_fits_the_page_of_an_article(tmp_path):
    tables = [random_rows(seed) for seed in range(25)]
    compile_latex([to_latex(rows, list(rows[0]), caption) for rows, caption in tables], tmp_path)


def test_the_latex_check_sees_a_table_that_is_too_wide(tmp_path):
    with pytest.raises(AssertionError, match="Overfull"):
        compile_latex([r"\begin{tabular}{l}" + "wide " * 40 + r"\end{tabular}"], tmp_path)


@pytest.mark.parametrize("seed", range(25))
def test_any_table_fits_a_terminal(seed):
    rows, _ = random_rows(seed)
    assert max(map(cell_len, to_terminal(rows, list(rows[0])).split("\n"))) <= 100


def test_a_terminal_wraps_and_loses_nothing():
    ids = list(range(1000, 1200))
    _, *lines = to_terminal([{"ids": ids}], ["ids"]).splitlines()
    assert " ".join(lines).split() == list(map(str, ids))


@settings(derandomize=True)
@given(st.floats(1e-15, 1e12), st.sampled_from([",.2f", "+.1%", ",.0f", ".3f×"]))
def test_only_zero_is_written_as_zero(value, form):
    written = float(number(value, form).rstrip("%×").replace(",", "")) / (100 if "%" in form else 1)
    assert written == pytest.approx(value, rel=0.5, abs=0)


@pytest.mark.parametrize(
    ("value", "form", "written"),
    [
        (-0.00098, "+.1%", "-0.1%"),
        (-0.00003, "+.1%", "-0.003%"),
        (0.0096, "+.1%", "+1.0%"),
        (0.0999, ",.2f", "0.10"),
        (0.9996, ".1%", "99.96%"),
        (0.9991, ".1%", "99.9%"),
        (sum([0.1] * 10), ".1%", "100.0%"),
    ],
)
def test_rounding_adds_no_digit_and_only_all_is_100_percent(value, form, written):
    assert number(value, form) == written


COMMANDS = [
    ["list"],
    ["list", "--models"],
    ["list", "--corpora"],
    ["tokenize", "Tea 茶 costs $5_000, or 50% more. " * 9, "-t", "llama3", "-t", "byt5"],
    ["measure", "cc100/en", "-t", "byt5", "--window", "512", "--unit", "line", "--price", "0.000001"],
    ["rank", "cc100/nl:60", "code/python:40"],
    ["languages", "-t", "gpt-5"],
    ["vocab", "byt5"],
    ["vocab", "byt5", "--tokens"],
    ["diff", "mistral-v1", "mistral-v3"],
]


def test_the_table_of_every_command_fits_a_paper(cli, corpus, tmp_path):
    corpus("cc100/en")
    log = agents.write(tmp_path / "agent.jsonl", agents.agent_log(2, 4, faults=["unused_tools"]))
    bill = ["measure", log, "--chat", "-t", "gpt-5", "-t", "claude-sonnet-4-5"]
    design = ["extend", "mistral-v1", "cc100/en", "--sample", "5%", "--add", "50", "-o", tmp_path / "out"]
    commands = [*COMMANDS, bill, [*bill, "--by", "tool"], [*bill, "--by", "change"], design]
    tables = [cli(*command, "--format", "latex").stdout for command in commands]
    assert all(r"\toprule" in table for table in tables)
    compile_latex(tables, tmp_path)


def test_a_wide_measurement_fits_the_terminal_and_shows_its_small_cost(cli, corpus):
    corpus("cc100/en")
    printed = cli(*COMMANDS[4]).stdout
    assert max(map(len, printed.splitlines())) <= 100
    assert "0.0000011" in printed


def test_commands_take_markdown(cli):
    assert "byt5 | 3 | yes |" in cli("tokenize", "tea", "-t", "byt5", "--format", "markdown").stdout


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_full_disk_gives_one_message(unbuffered):
    if not os.path.exists("/dev/full"):
        pytest.skip("needs /dev/full")
    with open("/dev/full", "w") as full:
        command = [sys.executable, "-m", "core.cli", "tokenize", "tea", "-t", "byt5"]
        env = os.environ | {"PYTHONUNBUFFERED": unbuffered}
        done = subprocess.run(command, cwd=ROOT, env=env, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2
    assert done.stderr == "Error: Can't write the output: No space left on device.\n"
