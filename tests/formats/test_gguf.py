import gguf
import pytest
from hypothesis import given

from core import TokenloupeError, chat, load
from tests.formats import gguf_files
from tests.formats.test_against_makers import TEXTS, assert_spans_join


@pytest.mark.parametrize(
    ("name", "pre"),
    [
        ("gpt2", "gpt-2"),
        ("smollm2", "smollm"),
        ("olmo2", "dbrx"),
        ("deepseek-v3", "deepseek-v3"),
        ("mistral-v1", None),
        ("gemma", None),
    ],
)
def test_ids_are_those_of_the_tokenizer_it_was_made_from(name, pre, real, tmp_path):
    original, path = real(name), tmp_path / "model.gguf"
    converted = load(
        gguf_files.from_json(path, original, pre) if pre else gguf_files.from_sentencepiece(path, original)
    )
    assert (converted.format, converted.vocab_size) == ("gguf", original.vocab_size)

    @given(TEXTS)
    def check(text):
        assert converted.encode(text) == original.encode(text)
        assert_spans_join(converted, text, False)

    check()


def test_only_the_header_is_read(real, tmp_path):
    path = gguf_files.from_sentencepiece(tmp_path / "model.gguf", real("mistral-v1"))
    with open(path, "rb+") as file:
        file.truncate(1 << 30)
    tokenizer = load(tmp_path)
    assert len(tokenizer.blueprint.data) < 1 << 20
    assert tokenizer.encode("<s>", bos_eos=True) == [1, 523, 28713, 28767]
    assert tokenizer.eot_id == 2


def test_an_unknown_pre_tokenizer_is_asked_for(real, tmp_path):
    path = gguf_files.from_json(tmp_path / "m.gguf", real("gpt2"), "novel", endianess=gguf.GGUFEndian.BIG)
    with pytest.raises(TokenloupeError, match=r"'novel'.*--pre-tokenizer"):
        load(path)
    expected = real("gpt2").encode("paid 1234567\n\nok")
    assert load(path, pre_tokenizer="gpt-2").encode("paid 1234567\n\nok") == expected
    assert load(path, pattern="gpt2").encode("paid 1234567\n\nok") == expected


def test_a_cut_header_is_named(real, tmp_path):
    path = gguf_files.from_sentencepiece(tmp_path / "model.gguf", real("mistral-v1"))
    path.write_bytes(path.read_bytes()[:100_000])
    with pytest.raises(TokenloupeError, match=r"header of model.gguf is cut short"):
        load(path)


def test_its_chat_template_is_used(real, tmp_path):
    tokenizer = load(gguf_files.from_sentencepiece(tmp_path / "model.gguf", real("mistral-v1")))
    assert chat.encode(tokenizer, [chat.Message("user", "Hello")]).ids == (*tokenizer.encode("Hello"), 2)
