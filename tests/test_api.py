"""The public functions: their examples, their options, and what they warn of."""

import doctest
import inspect
import pickle

import pytest

import core
from core import Corpus, TokenloupeError, TokenloupeWarning, audit, differences, explain, measure, rank
from core.cli import running
from core.cli.commands import COMMANDS
from core.jobs.job import options_of
from core.jobs.measure import MeasureJob
from core.text import messages

FUNCTIONS = [name for name in core.__all__ if name.islower()]
COMMAND_OF = {"premiums": "languages", "differences": "diff", "audit": "vocab", "show": "tokenize"}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_example_runs_and_every_parameter_is_typed_and_explained(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    function = getattr(core, name)
    text = function.__doc__.replace("tokenloupe.core", "core")
    example = doctest.DocTestParser().get_doctest(text, {name: function}, name, None, None)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert (failed, attempted > 0, function.__module__.rpartition(".")[0]) == (0, True, "core.api")
    for parameter in inspect.signature(function).parameters.values():
        assert parameter.annotation is not parameter.empty and f"    {parameter.name}: " in text


def test_the_examples_of_other_modules_run():
    assert doctest.testmod(messages) == (0, 2)
    assert doctest.testmod(explain, extraglobs={"load": core.load}) == (0, 5)


@pytest.mark.parametrize("name", [name for name in FUNCTIONS if name != "load"])
def test_a_function_takes_its_commands_options(name):
    options = options_of(running.job_type(COMMANDS[COMMAND_OF.get(name, name)]))
    assert {option.name for option in options} <= inspect.signature(getattr(core, name)).parameters.keys()


def test_a_misspelled_keyword_gets_the_nearest():
    with pytest.raises(TokenloupeError, match="Did you mean 'window'") as raised:
        measure("cc100/nl", "byt5", windw=5)
    assert isinstance(raised.value, TypeError)
    with pytest.raises(TypeError, match=r"no option 'format'\. It takes sources, tokenizers, chat"):
        measure("cc100/nl", "byt5", format="json")
    with pytest.raises(TypeError, match=r"measure\(\).*'sources'"):
        measure()


def test_a_rank_files_pattern_reaches_measure_and_rank(tmp_path, real):
    (path := tmp_path / "ranks.tiktoken").write_bytes(
        b"".join(real("cl100k").blueprint.data.splitlines(True)[:3000])
    )
    texts = Corpus(["paid 1234567"] * 3)
    tokens = [measure(texts, path, pattern=pattern).tokens.item() for pattern in ("cl100k", r"[\s\S]")]
    assert tokens[0] < tokens[1] == 36
    assert rank(texts, path, pattern=r"[\s\S]", baseline="byt5").change.item() == 0


def test_gates_warn_and_give_the_exit_code():
    assert audit("byt5", check="partial").empty
    with pytest.warns(TokenloupeWarning, match="differ"):
        assert differences("byt5", "ascii-chars", exit_code=True).attrs["exit_code"] == 1


def test_text_that_is_left_out_is_a_warning_at_the_callers_line(tmp_path):
    (tmp_path / "a.txt").write_text("tea")
    (tmp_path / "b.pdf").write_bytes(b"%PDF-1.7\n\x00\xff\x00")
    with pytest.warns(TokenloupeWarning, match=r"b\.pdf") as warned:
        frame = measure(tmp_path, "byt5")
    assert (warned[0].filename, str(warned[0].message) in frame.attrs["notes"]) == (__file__, True)


def test_a_job_is_plain_data():
    job = MeasureJob("cc100/nl", ["gpt-5"], window={"gpt-5": 8192}, column="text")
    assert pickle.loads(pickle.dumps(job)) == job
