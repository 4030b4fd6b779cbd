"""Reports as Markdown and LaTeX, and output that can't be written."""

import os
import subprocess
import sys

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from pylatexenc.latex2text import LatexNodes2Text

from core.text.tables import to_latex, to_markdown
from tests.conftest import ROOT

AWKWARD = st.text("a é_*`[]()<>|~&$#%{}\\^!-;/", min_size=1).map(str.strip).filter(bool)


@given(AWKWARD)
def test_a_markdown_reader_gets_the_text_back(text):
    parsed = MarkdownIt("gfm-like", {"linkify": False}).parse(
        to_markdown(pd.DataFrame({text: [text], "n": [1]}))
    )
    cells = [
        [(part.type, part.content) for part in cell.children] for cell in parsed if cell.type == "inline"
    ]
    assert cells == [[("text", each)] for each in (text, "n", text, "1")]


@given(st.text("ab_*[]&$#%{}-", min_size=1))
def test_a_latex_reader_gets_the_text_back(text):
    cell = to_latex(pd.DataFrame({"a": [text]})).split("\n")[4].removesuffix(r" \\")
    assert LatexNodes2Text().latex_to_text(cell) == text


def test_latex_has_booktabs_rules_and_sets_numbers_right():
    frame = pd.DataFrame({"name": [r"\input{x}~<|", None], "change": [-0.25, -1e-9], "n": [1234, 5]})
    assert to_latex(frame).splitlines() == [
        r"\begin{tabular}{lrr}",
        r"\toprule",
        r"name & change & n \\",
        r"\midrule",
        r"\textbackslash{}input\{x\}\textasciitilde{}\textless{}\textbar{} & $-$0.2500 & 1,234 \\",
        r"- & 0.0000 & 5 \\",
        r"\bottomrule",
        r"\end{tabular}",
    ]


def test_commands_take_both_formats(cli):
    assert "| byt5 | 3 | yes |" in cli("tokenize", "tea", "-t", "byt5", "--format", "markdown").stdout
    assert r"byt5 & 3 & yes" in cli("tokenize", "tea", "-t", "byt5", "--format", "LaTeX").stdout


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
