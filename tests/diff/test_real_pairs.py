"""Pairs of published tokenizers."""

import json
import re
from gettext import NullTranslations

from core.diff import diff
from core.text.messages import Language, translate

from .checking import checked, only


def test_cl100k_and_llama3_differ_in_vocabulary_size_and_special_tokens(real):
    found = checked(real("cl100k"), real("llama3"))
    assert [stage for stage, d in found.items() if d.example] == ["vocabulary", "added_tokens", "bos_eos"]
    assert "all 100,256 tokens of A under the same ids, and 27,744 more" in found["vocabulary"].summary
    assert max(found["vocabulary"].example.ids_b) >= 100_256
    assert "B has 256 special tokens that A lacks" in found["added_tokens"].summary
    assert "A has 5 special tokens that B lacks" in found["added_tokens"].summary
    assert "merges" not in found
    assert "No text turned up" in found["pre_tokenizer"].summary  # cl100k's pattern has \s++$.


def test_the_two_berts_differ_in_the_normalizer(real):
    found = checked(real("bert-cased"), real("bert-uncased"))
    assert list(found) == ["normalizer", "vocabulary"]
    assert found["normalizer"].summary == (
        "B lower-cases the text; A keeps capitals. B strips accents; A keeps them."
    )


def test_p50k_is_gpt2_with_runs_of_spaces(real):
    found = only("vocabulary", real("gpt2"), real("p50k"))
    assert "24 more. They are runs of 2 to 25 spaces" in found.summary
    assert found.example[:3] == ("  ", (220, 220), (50257,))


def test_digits_are_told_once(real):
    found = checked(real("gpt2"), real("smollm2"))
    assert (
        found["pre_tokenizer"].findings[0].claim
        == "A sets no limit on the digits in a token. B splits digits one by one."
    )
    assert "A spells them in bytes. B drops them" in found["unknown"].summary


def test_tokenizers_with_nothing_in_common(real):
    found = checked(real("t5"), real("bert-cased"))
    assert len(found) == 7
    assert all(difference.example for difference in found.values())
    assert "(Unigram)" in found["merges"].summary and "(WordPiece)" in found["merges"].summary


def test_every_word_of_a_report_can_be_translated(real):
    class FieldsOnly(NullTranslations):
        def gettext(self, message):
            return " ".join(re.findall(r"\{.*?\}", message))

        def ngettext(self, one, many, count):
            return self.gettext(many)

    report = diff(real("t5"), real("bert-cased"))
    for text in (report.compared, report.other_change, *(each.summary for each in report.differences)):
        ours = re.sub("“.*?”", "", translate(text, Language("zh", FieldsOnly())))
        assert not re.search("[a-z]", ours), ours


def test_sentencepiece_splits_digits_through_its_vocabulary(real, small):
    found = checked(small, real("mistral-v1"))
    assert "B has no token of several digits" in found["vocabulary"].summary
    assert found["normalizer"].summary == "B adds a space before the text; A does not."


def test_the_built_in_tokenizers(real):
    found = checked(real("byt5"), real("ascii-chars"))
    assert "B lower-cases the text" in found["normalizer"].summary
    assert found["merges"].summary == "A gives each byte an id. B gives each character an id."


def test_the_command_gives_one_row_a_stage(cli, real):
    real("bert-cased"), real("bert-uncased")
    rows = json.loads(cli("diff", "bert-cased", "bert-uncased", "--format", "json").stdout)
    assert [row["stage"] for row in rows] == ["normalizer", "vocabulary"]
    assert (rows[0]["example"], rows[0]["ids_a"], rows[0]["ids_b"]) == ("Paris", [2123], [3000])


def test_the_command_says_what_it_compared_where_nothing_differs(cli):
    done = cli("diff", "byt5", "byt5", "--format", "json")
    assert (done.returncode, json.loads(done.stdout)) == (0, [])
    assert "No difference found" in done.stderr and "256 and 256 ordinary tokens" in done.stderr


def test_the_command_names_an_unknown_tokenizer(cli):
    done = cli("diff", "byt5", "gtp2")
    assert done.returncode == 2 and "Did you mean gpt2" in done.stderr and "Traceback" not in done.stderr
