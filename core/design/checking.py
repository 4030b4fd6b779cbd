"""Load the written files with the libraries that users will, and compare their ids with ours."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, zip_longest
from typing import Any

from ..errors import TokenloupeError
from ..formats import Tokenizer
from ..formats.base import wrap_errors
from ..formats.gguf import LlamaTokenizer
from ..formats.tokenizer_json import JsonTokenizer
from ..formats.transformers_folder import import_transformers
from ..text.markup import shorten
from ..text.messages import say, sentences
from ..text.spelling import quote
from . import behaviour
from .designs import Design
from .draft import Draft, Json
from .outputs import MODEL_CONFIG, load_json
from .texts import Trial

CHECKED_CHARACTERS = 200_000  # Of the texts that are tested on, in all.
_NOTHING_WRITTEN = say("Nothing was written.")
PROBES = (
    *("", " ", "\n", "a", " a", "  a", "a ", "a  b   ", "row  12", "\ta\t\tb", "a \n\n  b \r\n c \n"),
    *("paid 1234567 or 3.14159, in 2024", "it's I'LL we'Ve\t's 'twas", "camelCaseName HTTPServer snake_case"),
    *("def f(x):\n    if x:\n        return  {'a': [1, 2]}\n\n\n\t# done\n", "a/b//c\n//\n</p> <br/>"),
    *("naïve café für cafe\u0301 İstanbul", "茶和咖啡 tea茶 お茶をどうぞ", "नमस्ते दुनिया ১২৩"),
    *("ים כחול مرحبا ١٢٣٤", "สวัสดีครับ 안녕하세요 Привет", "👩‍🔬 🇳🇱 🫠 \U00020bb7"),
    *("a\xa0b\u3000c\u2028d\u200be", "a\x00b\x04c\x7f", "a▁b ▁"),
    *(f"x{' ' * count}y" for count in (*range(2, 36), 64, 101)),
)


def check_files(
    files: Mapping[str, bytes], built: Tokenizer, draft: Draft, of_base: Json | None, texts: Sequence[str]
) -> list[str]:
    """Raise unless each library gives the ids of `built` and the base's behaviour. Returns their names."""
    for piece in draft.added:
        if isinstance(built, JsonTokenizer) and built.backend.token_to_id(piece) != draft.vocab[piece]:
            raise _failure(say("tokenizers gives the added token {token} another id.", token=quote(piece)))
    with wrap_errors(say("AutoTokenizer can't use the files"), _NOTHING_WRITTEN):
        auto = behaviour.load_auto(files)
        try:
            _check_auto(auto, built, draft, texts)
            _check_behaviour(behaviour.observe(auto), of_base or {})
        except TokenloupeError as error:
            if MODEL_CONFIG not in files or type(auto) is import_transformers().PreTrainedTokenizerFast:
                raise
            override = say(
                "Beside this config.json, AutoTokenizer rebuilds the tokenizer as {name}, with that class's "
                "rules.",
                name=type(auto).__name__,
            )
            raise TokenloupeError(sentences(override, error.message)) from error
    if "tokenizer.model" not in files:
        return ["tokenizers", "AutoTokenizer"]

    from sentencepiece import SentencePieceProcessor

    with wrap_errors(say("sentencepiece can't load tokenizer.model"), _NOTHING_WRITTEN):
        theirs = SentencePieceProcessor(model_proto=files["tokenizer.model"]).encode(list(texts))
    compare(draft, texts, built.encode_batch(texts), theirs, "sentencepiece")
    return ["tokenizers", "AutoTokenizer", "sentencepiece"]


def _check_auto(auto: Any, built: Tokenizer, draft: Draft, texts: Sequence[str]) -> None:
    # transformers calls every named token special, so with special tokens off it alone would cut these.
    named = [name for name in auto.all_special_tokens if name not in built.special_tokens]
    texts = [text for text in texts if not any(name in text for name in named)]
    plain = auto(texts, add_special_tokens=False, split_special_tokens=True, verbose=False)
    compare(draft, texts, built.encode_batch(texts), plain["input_ids"], "AutoTokenizer")
    marked = [f"a{name}b {name} c" for name in _first_and_last(built.special_tokens)] or ["a"]
    whole = [built.encode(text, special=True, bos_eos=True) for text in marked]
    compare(draft, marked, whole, auto(marked, split_special_tokens=False)["input_ids"], "AutoTokenizer")
    if len(auto) != len(draft.vocab):
        raise _failure(
            say("AutoTokenizer finds {found:,} tokens, not {size:,}.", found=len(auto), size=len(draft.vocab))
        )


def _check_behaviour(new: Json, of_base: Json) -> None:
    for call, old in of_base.items():
        if new[call] != old and (call != "decode" or None not in (old, new[call])):
            raise _failure(
                say(
                    "In transformers, {call} would give {new} where the base gives {old}.",
                    call=call,
                    new=shorten(repr(new[call]), 200),
                    old=shorten(repr(old), 200),
                )
            )


def check_conversion(base: Tokenizer, draft: Draft, texts: Sequence[str]) -> None:
    """Raise unless the draft that a design starts from gives the base's own ids."""
    converted = load_json(draft.tokenizer_json(), base.name)
    compare(draft, texts, converted.encode_batch(texts), base.encode_batch(texts), base.name)


def check_against_base(base: Tokenizer, built: Tokenizer, design: Design, texts: Sequence[str]) -> None:
    """Raise unless the new tokenizer keeps what its design promises of the base."""
    old, new = base.encode_batch(texts), built.encode_batch(texts)
    if design.keeps_cuts:
        spelled = [list(chain(*(design.token_map.get(i, (i,)) for i in ids))) for ids in new]
        compare(design.draft, texts, spelled, old, base.name)
    elif design.plan.action != "train":
        for text, before, after in zip(texts, old, new, strict=True):
            is_given_up = design.plan.action == "prune" and built.unk_id in after  # A dropped script.
            if base.unk_id not in before and not is_given_up and _bytes(base, before) != _bytes(built, after):
                raise _failure(
                    say(
                        "{text} would no longer come back as it does from {base}.",
                        text=quote(text),
                        base=base.name,
                    )
                )


def compare(
    draft: Draft, texts: Sequence[str], ours: Sequence[list[int]], theirs: Sequence[list[int]], whose: str
) -> None:
    for text, own, other in zip(texts, ours, theirs, strict=True):
        # Unigram scores "." + ".." and ".." + "." alike, and the libraries round the tie differently.
        if own != other and not (draft.algorithm == "Unigram" and sorted(own) == sorted(other)):
            at = next(i for i, (a, b) in enumerate(zip_longest(own, other)) if a != b)
            raise _failure(
                say(
                    "For {text}, tokenizer.json gives the ids {ours} where {other} gives {theirs}.",
                    text=quote(text, 60),
                    ours=own[at : at + 5],
                    other=whose,
                    theirs=other[at : at + 5],
                )
            )


def check_texts(base: Tokenizer, draft: Draft, trials: Sequence[Trial]) -> list[str]:
    """List the probes, some special and added tokens as text, and a spread of each text to test on."""
    literals = sorted(draft.reserved - draft.byte_tokens.keys(), key=draft.vocab.__getitem__)
    if draft.algorithm == "Unigram" or isinstance(base, LlamaTokenizer):
        literals = []  # `sentencepiece` has no way to treat these as tokenizer.json does.
    texts = [*PROBES, *(f"a{literal}b {literal} c" for literal in _first_and_last(literals))]
    for trial in trials:
        every = 1 + sum(map(len, trial.documents)) * len(trials) // CHECKED_CHARACTERS
        texts += [document[:CHECKED_CHARACTERS] for document in trial.documents[::every]]
    return texts


def _first_and_last(names: Iterable[str]) -> list[str]:
    listed = list(names)
    return list(dict.fromkeys(listed[:8] + listed[-8:]))


def _bytes(tokenizer: Tokenizer, ids: list[int]) -> bytes:
    return b"".join(tokenizer.bytes_of(ids))


def _failure(fault: str) -> TokenloupeError:
    return TokenloupeError(
        sentences(say("This tokenizer can't be written exactly."), fault, _NOTHING_WRITTEN)
    )
