"""How the pre-tokenizers that GGUF files name split text. The names are llama.cpp's."""

from typing import NamedTuple


class Splitting(NamedTuple):
    patterns: tuple[str, ...]  # Applied in turn.
    whole_words: bool = False  # A word that is in the vocabulary is one token, whatever the merges say.
    adds_bos: bool = False  # Where the file doesn't say.


_ENDINGS = "(?:'[sS]|'[tT]|'[rR][eE]|'[vV][eE]|'[mM]|'[lL][lL]|'[dD])"
_GPT2 = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)"
_SPACES = r"\s*[\r\n]+|\s+(?!\S)|\s+"
_LLAMA3 = _ENDINGS + r"|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|" + _SPACES
_DEEPSEEK3 = (
    r"\p{N}{1,3}",
    "[一-龥぀-ゟ゠-ヿ]+",
    r"[!-/:-@\[-`{-~][A-Za-z]+|[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+| ?[\p{P}\p{S}]+[\r\n]*|" + _SPACES,
)


def _cased(endings: str, digits: str) -> str:
    """Words end where lower case turns to upper."""
    lead, upper, lower = (
        r"[^\r\n\p{L}\p{N}]?",
        r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]",
        r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]",
    )
    words = f"{lead}{upper}*{lower}+{endings}|{lead}{upper}+{lower}*{endings}"
    return rf"{words}|{digits}| ?[^\s\p{{L}}\p{{N}}]+[\r\n/]*|{_SPACES}"


_FAMILIES = {
    "gpt-2 phi-2 mpt olmo jais roberta-bpe": Splitting((_GPT2,)),
    "starcoder refact command-r smollm codeshell exaone": Splitting((r"\p{N}", _GPT2)),
    "falcon": Splitting((r"[\p{P}$+<=>^~|`]+", _GPT2, "[0-9][0-9][0-9]")),
    "llama-bpe llama3 llama-v3 falcon3": Splitting((_LLAMA3,), whole_words=True, adds_bos=True),
    "dbrx smaug-bpe glm4 chatglm-bpe": Splitting((_LLAMA3,)),
    "qwen2 deepseek-r1-qwen stablelm2": Splitting((_LLAMA3.replace("{1,3}", ""),)),
    "deepseek-v3": Splitting(_DEEPSEEK3),
    "gpt-4o llama4": Splitting((_cased(_ENDINGS + "?", r"\p{N}{1,3}"),)),
    "tekken": Splitting((_cased("", r"\p{N}"),), whole_words=True, adds_bos=True),
}
PRE_TOKENIZERS = {name: splitting for names, splitting in _FAMILIES.items() for name in names.split()}
