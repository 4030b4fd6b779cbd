import json

import pytest
import transformers
from hypothesis import given

from core import TokenloupeError, load
from tests.formats.test_against_makers import TEXTS, assert_spans_join


def speech(folder):
    vocabulary = ["<pad>", "<s>", "</s>", "<unk>", "|", *"HELOthe"]
    (folder / "vocab.json").write_text(json.dumps({piece: i for i, piece in enumerate(vocabulary)}))
    return transformers.Wav2Vec2CTCTokenizer(str(folder / "vocab.json"))


@pytest.mark.parametrize("make", [lambda _: transformers.ByT5Tokenizer(), speech], ids=["byt5", "speech"])
def test_ids_are_those_of_transformers(make, tmp_path):
    theirs = make(tmp_path)
    theirs.save_pretrained(tmp_path)
    tokenizer = load(tmp_path)
    assert (tokenizer.format, tokenizer.vocab_size, tokenizer.eot_id) == (
        "transformers",
        len(theirs),
        theirs.eos_token_id,
    )
    assert tokenizer.encode("the", bos_eos=True) == theirs.encode("the")
    assert tokenizer.round_trip("HELLO the", tokenizer.encode("HELLO the"))[:2] == (True, 0)

    @given(TEXTS)
    def check(text):
        assert tokenizer.encode(text, special=True) == theirs.encode(text, add_special_tokens=False)
        assert_spans_join(tokenizer, text, False)

    check()


def test_a_config_without_its_vocabulary_is_refused(tmp_path):
    (tmp_path / "tokenizer_config.json").write_text('{"tokenizer_class": "BertTokenizer"}')
    with pytest.raises(TokenloupeError, match="vocabulary file is missing"):
        load(tmp_path)
