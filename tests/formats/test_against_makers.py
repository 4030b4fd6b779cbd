"""Ids equal those of the maker's library, and spans join back to the input."""

import base64
import unicodedata

import pytest
import sentencepiece
import tiktoken
import tokenizers
from hypothesis import example, given
from hypothesis import strategies as st

from core import catalog

AWKWARD = [
    " ",
    "  ",
    "\n",
    "\r\n",
    "\t",
    "\0",
    "\x04",
    "'s",
    "12345",
    "e\u0301",
    "ﬁ",
    "İ",
    "茶",
    "👩‍🔬",
    "▁",
    "ｶﾞ",
    "ü",
]
MARKUP = ["<s>", "</s>", "<unk>", "<|endoftext|>", "[CLS]", "<start_of_turn>", "<n>", " the", "Hello"]
TEXTS = st.lists(st.one_of(st.sampled_from(AWKWARD + MARKUP), st.text(max_size=5)), max_size=8).map("".join)
MEASURED = [entry for entry in catalog.tokenizers().values() if not entry.on_request]


def maker(name, tokenizer):
    """The maker's own way from text to ids, sharing nothing with ours but the file's bytes."""
    entry, data = catalog.tokenizers()[name], tokenizer.blueprint.data
    if name in ("llama3", "llama4"):
        module = __import__(f"llama_models.{name}.tokenizer", fromlist=["Tokenizer"])
        theirs = module.Tokenizer.get_instance()
        assert tokenizer.special_tokens == theirs.special_tokens
        return lambda text: theirs.encode(text, bos=False, eos=False)
    if entry.format == "tekken":
        from mistral_common.tokens.tokenizers.mistral import MistralTokenizer

        theirs = MistralTokenizer.v3(is_tekken=True).instruct_tokenizer.tokenizer
        assert (tokenizer.eot_id, tokenizer.vocab_size) == (theirs.eos_id, theirs.n_words)
        return lambda text: theirs.encode(text, bos=False, eos=False)
    if entry.format == "tokenizer.json":
        theirs = tokenizers.Tokenizer.from_buffer(data)
        theirs.encode_special_tokens = True
        return lambda text: theirs.encode(text, add_special_tokens=False).ids
    if entry.format == "wordpiece":
        vocabulary = {piece: i for i, piece in enumerate(data.decode().removesuffix("\n").split("\n"))}
        theirs = tokenizers.BertWordPieceTokenizer(vocabulary, lowercase=True)
        theirs._tokenizer.encode_special_tokens = True
        return lambda text: theirs.encode(text, add_special_tokens=False).ids
    if entry.format == "tiktoken":
        ranks = {base64.b64decode(token): int(rank) for token, rank in map(bytes.split, data.splitlines())}
        theirs = tiktoken.Encoding(
            name, pat_str=entry.settings.pattern, mergeable_ranks=ranks, special_tokens={}
        )
        return lambda text: theirs.encode(unicodedata.normalize("NFC", text) if name == "qwen" else text)
    if name == "byt5":
        from transformers import ByT5Tokenizer

        theirs = ByT5Tokenizer(extra_ids=0)
        return lambda text: theirs.encode(text, add_special_tokens=False, split_special_tokens=True)
    theirs = sentencepiece.SentencePieceProcessor(model_proto=data)
    return lambda text: theirs.encode(chatglm_whitespace(text) if name == "chatglm" else text)


def chatglm_whitespace(text):
    text = text.replace("\n", "<n>").replace("\t", "<|tab|>")
    for length in range(80, 1, -1):
        text = text.replace(" " * length, f"<|blank_{length}|>")
    return text


def assert_spans_join(tokenizer, text, special):
    spans = tokenizer.spans(text, special=special)
    assert [span.id for span in spans] == tokenizer.encode(text, special=special)
    assert all(span.start <= span.end for span in spans)
    if spans:
        assert b"".join(text.encode()[span.start : span.end] for span in spans) == text.encode()


# A GGUF model's maker is llama.cpp, whose ids are in test_published.py.
@pytest.mark.parametrize("name", [e.id for e in MEASURED if e.id != "ascii-chars" and e.format != "gguf"])
def test_ids_and_spans(name, real):
    tokenizer = real(name)
    encode = maker(name, tokenizer)

    @given(TEXTS)
    @example("go 👩‍🔬! red  kite up" + " " * 83 + "x")
    def check(text):
        assert tokenizer.encode_batch([text, "", text]) == [encode(text), [], encode(text)]
        assert_spans_join(tokenizer, text, False)

    check()
    assert_spans_join(tokenizer, f"a  {min(tokenizer.special_tokens, key=len)} e\u0301", True)


@pytest.mark.parametrize("name", ["ascii-chars", "deepseek-llm-7b-base"])
@given(text=TEXTS, special=st.booleans())
def test_spans_of_those_with_no_library(name, real, text, special):
    assert_spans_join(real(name), text, special)


@pytest.mark.parametrize("name", ["p50k", "cl100k", "o200k"])
def test_openai_patterns_and_special_tokens_are_tiktokens(name, monkeypatch):
    from tiktoken_ext import openai_public

    monkeypatch.setattr(openai_public, "load_tiktoken_bpe", lambda url, expected_hash: expected_hash)
    theirs, entry = getattr(openai_public, f"{name}_base")(), catalog.tokenizers()[name]
    assert (entry.sha256, entry.settings.pattern) == (theirs["mergeable_ranks"], theirs["pat_str"])
    assert entry.settings.special_tokens == theirs["special_tokens"]
