"""Each fast engine against its reference library, on real tokenizers."""

import gc
import sys
import unicodedata
import weakref
from functools import cache

import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import measure_agreement
from core import formats, readers
from core.measuring import engines, sources
from core.measuring.engines import byte_bpe, byte_level, patterns
from core.measuring.local import measure_source
from core.measuring.text import Text

from . import lookalikes
from .differential import ATOMS, disagreements, figures

ENGINES = {
    **dict.fromkeys(("gpt2", "gpt-neox", "cl100k", "llama3", "qwen2", "deepseek-v3", "kimi-k2"), "gigatoken"),
    "command-r": "gigatoken",
    **dict.fromkeys(
        ("smollm2", "falcon", "deepseek-coder", "deepseek-llm-7b-base"), "gigatoken, on distinct pieces"
    ),
    **dict.fromkeys(("phi-3", "gemma3"), "gigatoken, with byte fallback"),
    **dict.fromkeys(("bert-uncased", "bert-cased", "t5", "xlm-roberta"), "tokie"),
    **dict.fromkeys(
        ("llama2", "mistral-v3", "internlm2", "chinese-llama"), "sentencepiece, on distinct pieces"
    ),
    "llm-jp": "sentencepiece",
}
texts = st.lists(st.sampled_from(ATOMS) | st.characters(codec="utf-8"), max_size=10).map("".join)


@pytest.fixture(scope="module")
def pair(real):
    return cache(lambda name: (tokenizer := real(name), engines.build(tokenizer)))


@pytest.mark.parametrize("name", ENGINES)
@settings(max_examples=25)
@given(documents=st.lists(texts, min_size=1, max_size=12))
def test_any_text_gives_the_figures_of_the_reference(pair, name, documents):
    tokenizer, engine = pair(name)
    documents = [*documents, "Plain text, as ever."]
    found, fast = figures(tokenizer, engine, documents)
    assert engine.name == ENGINES[name]
    assert fast
    assert found == figures(tokenizer, None, documents)[0]


@pytest.mark.parametrize("name", ENGINES)
def test_every_pair_of_awkward_atoms_agrees(pair, name):
    tokenizer, engine = pair(name)
    documents = [first + second for first in ["", *ATOMS] for second in ATOMS]
    assert next(disagreements(tokenizer, engine, documents), None) is None
    least = 0.3 if name == "t5" else 0.7  # T5 has no token for many atoms, and such documents go back.
    assert figures(tokenizer, engine, documents)[1] > least * len(documents)


@pytest.mark.parametrize(
    ("name", "document"),
    [
        ("gpt2", "new in Unicode 17: \U00010940"),
        ("gpt2", "x" + " " * 60_000 + "x"),
        ("whisper", "an added token: <|0.00|>"),
        ("smollm2", "a byte with no token: \x04"),
        ("deepseek-coder", "für"),
        ("phi-3", "<0x41>"),
        ("gemma3", "<table>"),
        ("qwen2", "not composed: e\u0301"),
        ("deepseek-v3", "<｜User｜>"),
        ("llama2", "the mark ▁ itself"),
        ("bert-uncased", "a\x7fb"),
        ("bert-uncased", "a\u061db"),
        ("t5", "end </s>"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_only_the_doubtful_document_goes_to_the_reference(pair, name, document):
    text = Text(readers.to_array(["before", document, "after"]))
    assert pair(name)[1].refuses(text).tolist() == [False, True, False]


def test_pieces_that_merges_cannot_reach_agree(pair):
    """Llama 3 has tokens that only a whole-word match gives, and Qwen 2 has some that nothing gives."""
    for tokenizer, engine in map(pair, ("llama3", "qwen2")):
        late = tokenizer.bytes_of(range(100_000, 128_000, 3))
        assert next(disagreements(tokenizer, engine, [t.decode(errors="ignore") for t in late]), None) is None


@cache
def class_edges():
    """Both ends of every run of one category: a fault in a table of ranges shows at an end."""
    everything = "".join(map(chr, [*range(0xD800), *range(0xE000, sys.maxunicode + 1)]))
    kinds = ["Lu", "Ll", "Lt", "Lm", "Lo", "M", "N", "P", "S", "Z", "Cf", "Cc", "Co", "Cn"]
    runs = regex.findall("|".join(rf"\p{{{kind}}}+" for kind in kinds), everything)
    return sorted({character for run in runs for character in (run[0], run[-1])})


@pytest.mark.parametrize("name", lookalikes.EDGE_FINDERS)
def test_characters_fall_in_the_same_classes(name):
    tokenizer, engine = lookalikes.edge_finder(name)
    documents = list(map(lookalikes.CONTEXTS.format, class_edges()))
    found, fast = figures(tokenizer, engine, documents)
    assert found == figures(tokenizer, None, documents)[0]
    assert fast > 0.6 * len(documents)


def test_the_sweep_finds_a_character_that_changed_class(monkeypatch):
    tokenizer, engine = lookalikes.edge_finder("tiktoken/o200k")
    monkeypatch.setattr(byte_level, "is_disputed", lambda character: False)
    documents = list(map(lookalikes.CONTEXTS.format, "é\u0295\U00010940"))
    assert list(disagreements(tokenizer, engine, documents)) == documents[1:]


def test_the_shipped_store_agrees(real, corpus):
    corpora = ["code/python", "flores/yor_Latn", "flores/hin_Deva", "flores/zho_Hans"]
    assert all(map(corpus, corpora))
    checked = list(
        measure_agreement.check(list(map(real, ["gpt2", "llama2", "bert-uncased", "xlm-roberta"])), corpora)
    )
    assert [(faults, share > 0.9) for _, share, faults in checked] == [([], True)] * 4


def small():
    return lookalikes.rank_file([b"th", b"the"], patterns.LLAMA3)


def test_an_engine_is_built_once_when_the_text_so_far_repays_it():
    tokenizer, half = small(), engines.REPAID_AFTER_BYTES // 2
    assert engines.engine_for(tokenizer, half) is None
    engine = engines.engine_for(tokenizer, half)
    assert engine is not None
    assert engines.engine_for(tokenizer, 1) is engine


def test_engines_are_few_and_go_with_their_tokenizers(eager):
    tokenizers = [small() for _ in range(engines.KEPT_ENGINES + 3)]
    built = [weakref.ref(engines.engine_for(tokenizer, 1)) for tokenizer in tokenizers]
    assert sum(engine() is not None for engine in built) == engines.KEPT_ENGINES
    tokenizers.clear()
    gc.collect()
    assert not any(engine() for engine in built)


def test_the_cache_of_pieces_is_dropped_when_memory_grows(monkeypatch):
    monkeypatch.setattr(byte_bpe, "RENEW_AFTER_BYTES", 1)
    tokenizer = small()
    engine = engines.build(tokenizer)
    first, backend = figures(tokenizer, engine, ["the end"]), engine._backend
    assert figures(tokenizer, engine, ["the end"]) == first
    assert engine._backend is backend
    monkeypatch.setattr(byte_bpe, "RENEW_AT_GROWTH_BYTES", -(1 << 40))
    assert figures(tokenizer, engine, ["the end"]) == first
    assert engine._backend is not backend


@pytest.mark.parametrize("name", ["gpt2", "bert-cased"])
def test_everything_works_without_the_fast_libraries(real, eager, monkeypatch, prose, name):
    source = sources.from_documents("prose", [*prose(200), unicodedata.normalize("NFD", "é")])
    with_them = measure_source(source, [real(name)])
    for module in ("gigatoken", "gigatoken.gigatoken_rs", "tokie"):
        monkeypatch.setitem(sys.modules, module, None)
    tokenizer = formats.build(real(name).blueprint)
    tokenizer.name = name
    assert engines.build(tokenizer) is None
    assert measure_source(source, [tokenizer]) == with_them
