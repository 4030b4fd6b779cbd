"""An invented language, and small real tokenizers of each kind that know only English."""

import base64
import io
import random
import re
from functools import cache

from core import formats
from core.design import outputs, stand_ins
from core.design.converting import to_draft
from core.design.designs import make
from core.design.splitting import WordSplitter
from core.design.texts import Inputs, Weighted, gather
from core.formats import Blueprint, Settings
from core.measuring.engines import patterns
from core.measuring.sources import batches, from_documents
from core.progress import silent

SYLLABLES = re.findall(r"\S+", "ka lo mi ter sun ij aa aaa ë ü ß ка ло ми का लो 茶 山 川 🙂 the ing")


def invented(count, seed=0):
    """Sentences whose words follow Zipf's law. The seed changes the sentences, and not the language."""
    maker, drawing = random.Random(0), random.Random(seed + 1)
    words = ["".join(maker.choices(SYLLABLES, k=maker.randint(1, 4))) for _ in range(1500)]
    words[20:20] = ["2024", "it's", "...", "\n ", "  ", "<s>", "<turn>"]
    weights = [1 / rank for rank in range(1, len(words) + 1)]
    return [" ".join(drawing.choices(words, weights, k=drawing.randint(4, 14))) + "." for _ in range(count)]


def documents_of(source):
    return [
        document
        for part in source.parts
        for batch in batches(part)
        for document in batch.documents.to_pylist()
    ]


@cache
def small(kind):
    english = documents_of(stand_ins.english())[:300]
    if kind == "byte-level":
        from tokenizers import ByteLevelBPETokenizer

        trained = ByteLevelBPETokenizer(unicode_normalizer="nfc")
        trained.train_from_iterator(english, 900, show_progress=False, special_tokens=["<s>"])
        trained.add_tokens(["<turn>"])
        return formats.build(Blueprint("tokenizer.json", "tokenizer.json", trained.to_str().encode()))
    if kind == "ranks":
        tokens = [token.data for token in small("byte-level").tokens() if token.kind == "ordinary"]
        lines = b"".join(b"%s %d\n" % (base64.b64encode(data), rank) for rank, data in enumerate(tokens))
        settings = Settings(pattern=patterns.CL100K, special_tokens={"<|endoftext|>": len(tokens) + 5})
        return formats.build(Blueprint("tiktoken", "ranks.tiktoken", lines, settings=settings))
    if kind == "byte-fallback":
        return outputs.load_json(to_draft(small("sentencepiece")).tokenizer_json(), kind)
    if kind == "wordpiece":
        from tokenizers import BertWordPieceTokenizer

        trained = BertWordPieceTokenizer()
        trained.train_from_iterator(english, 900, show_progress=False)
        return outputs.load_json(trained.to_str().encode(), kind)
    import sentencepiece

    is_default = kind == "default unigram"
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(english),
        model_writer=model,
        model_type="unigram" if "unigram" in kind else "bpe",
        vocab_size=900,
        byte_fallback=not is_default,
        normalization_rule_name="identity",
        remove_extra_whitespaces=is_default,
        add_dummy_prefix=kind != "no dummy space",
        user_defined_symbols=[] if kind == "sentencepiece" else ["<turn>"],
        minloglevel=2,
    )
    return formats.build(Blueprint("sentencepiece", "tokenizer.model", model.getvalue()))


def material_of(draft, documents):
    inputs = Inputs([Weighted(from_documents("text", documents))], [from_documents("test", ["unrelated"])])
    return gather(WordSplitter.of(draft), inputs)


def words_of(draft, documents):
    return material_of(draft, documents).words


def designed(base, documents, plan):
    """The design, and the tokenizer that its main file holds: tokenizer.model where there is one."""
    draft = to_draft(base)
    material = material_of(draft, documents)
    design = make(draft, material.words, material.alphabet, plan, silent)
    if design.draft.proto:
        return design, formats.build(Blueprint("sentencepiece", "new.model", design.draft.tokenizer_model()))
    return design, outputs.load_json(design.draft.tokenizer_json(), "new")
