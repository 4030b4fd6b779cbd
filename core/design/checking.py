"""Load the written files with the libraries that users will, and compare their ids with ours."""

import tempfile
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path

from ..errors import TokenloupeError
from ..formats import Tokenizer
from ..formats.base import refusing
from ..formats.gguf import LlamaTokenizer
from ..formats.tokenizer_json import JsonTokenizer
from ..formats.transformers_folder import import_transformers
from ..text.spelling import quoted
from .designs import Design
from .draft import Draft
from .folder import loaded
from .texts import Trial

CHECKED_CHARACTERS = 200_000  # Of the texts that are tested on, in all.
PROBES = (
    *("", " ", "\n", "a", " a", "  a", "a ", "a  b   ", "row  12", "\ta\t\tb", "a \n\n  b \r\n c \n"),
    *("paid 1234567 or 3.14159, in 2024", "it's I'LL we'Ve\t's 'twas", "camelCaseName HTTPServer snake_case"),
    *("def f(x):\n    if x:\n        return  {'a': [1, 2]}\n\n\n\t# done\n", "a/b//c\n//\n</p> <br/>"),
    *(
        "naïve café für cafe\u0301 İstanbul",
        "茶和咖啡 tea茶 お茶をどうぞ",
        "नमस्ते दुनिया ১২৩",
        "ים כחול مرحبا ١٢٣٤",
    ),
    *(
        "สวัสดีครับ 안녕하세요 Привет",
        "👩‍🔬 🇳🇱 🫠 \U00020bb7",
        "a\xa0b\u3000c\u2028d\u200be",
        "a\x00b\x04c\x7f",
        "a▁b ▁",
    ),
    *(f"x{' ' * count}y" for count in (*range(2, 36), 64, 101)),
)


def check_files(
    files: Mapping[str, bytes], built: Tokenizer, design: Design, texts: Sequence[str]
) -> list[str]:
    """Raise unless each library gives the ids of `built`, and return the libraries' names."""
    loader = import_transformers().AutoTokenizer
    draft = design.draft
    for piece in draft.added:
        if isinstance(built, JsonTokenizer) and built.backend.token_to_id(piece) != draft.vocab[piece]:
            raise _failure(f"`tokenizers` gives the added token {quoted(piece)} another id")
    ours = built.encode_batch(texts)
    with tempfile.TemporaryDirectory() as folder:
        for name, data in files.items():
            Path(folder, name).write_bytes(data)
        with refusing("AutoTokenizer can't load the files", "Nothing was written."):
            auto = loader.from_pretrained(folder, local_files_only=True, trust_remote_code=False)
    plain = auto(list(texts), add_special_tokens=False, split_special_tokens=True, verbose=False)
    compare(draft, texts, ours, plain["input_ids"], "AutoTokenizer")
    marked = [f"a{name}b {name} c" for name in _some(built.special_tokens)] or ["a"]
    whole = [built.encode(text, special=True, bos_eos=True) for text in marked]
    compare(draft, marked, whole, auto(marked, split_special_tokens=False)["input_ids"], "AutoTokenizer")
    if "tokenizer.model" not in files:
        return ["tokenizers", "AutoTokenizer"]

    from sentencepiece import SentencePieceProcessor

    with refusing("sentencepiece can't load tokenizer.model", "Nothing was written."):
        theirs = SentencePieceProcessor(model_proto=files["tokenizer.model"]).encode(list(texts))
    compare(draft, texts, ours, theirs, "sentencepiece")
    return ["tokenizers", "AutoTokenizer", "sentencepiece"]


def check_conversion(base: Tokenizer, draft: Draft, texts: Sequence[str]) -> None:
    """Raise unless the draft that a design starts from gives the base's own ids."""
    converted = loaded(draft.tokenizer_json(), base.name)
    compare(draft, texts, converted.encode_batch(texts), base.encode_batch(texts), base.name)


def check_against_base(base: Tokenizer, built: Tokenizer, design: Design, texts: Sequence[str]) -> None:
    """Raise unless the new tokenizer keeps what its design promises of the base."""
    old, new = base.encode_batch(texts), built.encode_batch(texts)
    if design.keeps_cuts:
        spelled = [list(chain(*(design.token_map.get(i, (i,)) for i in ids))) for ids in new]
        compare(design.draft, texts, spelled, old, base.name)
    elif design.plan.action != "train":
        for text, before, after in zip(texts, old, new, strict=True):
            if base.unk_id not in before and _bytes(base, before) != _bytes(built, after):
                raise _failure(f"{quoted(text)} would no longer come back as it does from {base.name}")


def compare(
    draft: Draft, texts: Sequence[str], ours: Sequence[list[int]], theirs: Sequence[list[int]], whose: str
) -> None:
    for text, own, other in zip(texts, ours, theirs, strict=True):
        # Unigram scores "." + ".." and ".." + "." alike, and the libraries round the tie differently.
        if own != other and not (draft.algorithm == "Unigram" and sorted(own) == sorted(other)):
            at = next((i for i, (a, b) in enumerate(zip(own, other, strict=False)) if a != b), 0)
            raise _failure(
                f"for {quoted(text, 60)}, tokenizer.json gives the ids {own[at : at + 5]} "
                f"where {whose} gives {other[at : at + 5]}"
            )


def check_texts(base: Tokenizer, draft: Draft, trials: Sequence[Trial]) -> list[str]:
    """List the probes, some special and added tokens as text, and a spread of each text to test on."""
    literals = sorted(draft.reserved - draft.byte_tokens.keys(), key=draft.vocab.__getitem__)
    if draft.algorithm == "Unigram" or isinstance(base, LlamaTokenizer):
        literals = []  # `sentencepiece` has no way to treat these as tokenizer.json does.
    texts = [*PROBES, *(f"a{literal}b {literal} c" for literal in _some(literals))]
    for trial in trials:
        every = 1 + sum(map(len, trial.documents)) * len(trials) // CHECKED_CHARACTERS
        texts += [document[:CHECKED_CHARACTERS] for document in trial.documents[::every]]
    return texts


def _some(names: Sequence[str] | Mapping[str, int]) -> list[str]:
    listed = list(names)
    return list(dict.fromkeys(listed[:8] + listed[-8:]))


def _bytes(tokenizer: Tokenizer, ids: list[int]) -> bytes:
    return b"".join(tokenizer.bytes_of(ids))


def _failure(fault: str) -> TokenloupeError:
    return TokenloupeError(
        f"This tokenizer can't be written exactly: {fault}. Nothing was written. "
        "If its maker publishes a tokenizer.json, start from that file."
    )
