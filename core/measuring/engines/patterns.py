"""The split patterns that gigatoken's own splitters are shown to follow. It runs no regular expression."""

from typing import Any

CONTRACTION = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
_SPACES = r"|\s*[\r\n]+|\s+(?!\S)|\s+"
_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_LEAD, _SYMBOLS = r"[^\r\n\p{L}\p{N}]?", r"| ?[^\s\p{L}\p{N}]+"


def _case_pattern(after_word: str, digits: str) -> str:
    words = f"{_LEAD}{_UPPER}*{_LOWER}+{after_word}|{_LEAD}{_UPPER}+{_LOWER}*{after_word}"
    return rf"{words}|{digits}{_SYMBOLS}[\r\n/]*{_SPACES}"


GPT2 = r"'(?:[sdmt]|ll|ve|re)| ?\p{L}++| ?\p{N}++| ?[^\s\p{L}\p{N}]++|\s++$|\s+(?!\S)|\s"
# The same, as a ByteLevel step of `tokenizers` has it.
BYTE_LEVEL = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
CL100K = (
    r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+| ?[^\s\p{L}\p{N}]++[\r\n]*+"
    r"|\s++$|\s*[\r\n]|\s+(?!\S)|\s"
)
LLAMA3 = rf"{CONTRACTION}|{_LEAD}\p{{L}}+|\p{{N}}{{1,3}}{_SYMBOLS}[\r\n]*{_SPACES}"
QWEN2 = LLAMA3.replace("{1,3}", "")
QWEN35 = rf"{CONTRACTION}|{_LEAD}[\p{{L}}\p{{M}}]+|\p{{N}}| ?[^\s\p{{L}}\p{{M}}\p{{N}}]+[\r\n]*{_SPACES}"
O200K = _case_pattern(f"{CONTRACTION}?", r"\p{N}{1,3}")
TEKKEN = _case_pattern("", r"\p{N}")
KIMI = r"[\p{Han}]+|" + O200K.replace(r"\p{M}]", r"\p{M}&&[^\p{Han}]]").replace(r"[\r\n/]", r"[\r\n]")
DEEPSEEK = (
    r"\p{N}{1,3}",
    "[\u4e00-\u9fa5\u3040-\u309f\u30a0-\u30ff]+",
    "[!\"#$%&'()*+,\\-./:;<=>?@\\[\\\\\\]^_`{|}~][A-Za-z]+|[^\r\n\\p{L}\\p{P}\\p{S}]?[\\p{L}\\p{M}]+"
    "| ?[\\p{P}\\p{S}]+[\r\n]*|\\s*[\r\n]+|\\s+(?!\\S)|\\s+",
)

# Each of these matches every character, so that no text falls between its pieces.
SHARED = (LLAMA3, QWEN2, QWEN35, O200K, TEKKEN)
# The possessive ones, as they are written to mean the same in Oniguruma.
TRANSLATED = {
    pattern.replace(r"\p{N}{1,3}+", r"(?>\p{N}{1,3})").replace("$", r"\z"): pattern
    for pattern in (GPT2, CL100K)
}


def ends_words(pattern: str) -> bool:
    """Whether a piece always ends between a letter or digit and a space, line end or comma."""
    spelled_out = "(?:'[sS]|'[tT]|'[rR][eE]|'[vV][eE]|'[mM]|'[lL][lL]|'[dD])"  # As in llama.cpp.
    gpt2 = (GPT2, BYTE_LEVEL, BYTE_LEVEL.removesuffix(r"|\s+"))
    known = (*gpt2, CL100K, KIMI, *SHARED, *DEEPSEEK, *TRANSLATED)
    return pattern.replace(spelled_out, CONTRACTION) in known


def of_steps(steps: list[dict[str, Any]]) -> tuple[str, ...] | None:
    """The patterns of a tokenizer.json's pre-tokenizer, if it is one of those above and does nothing else."""
    if not steps or steps[-1]["type"] != "ByteLevel" or steps[-1]["add_prefix_space"]:
        return None
    splits = steps[:-1]
    if steps[-1]["use_regex"]:
        return None if splits else (GPT2,)
    if any(step["type"] != "Split" for step in splits):
        return None
    patterns = tuple(step["pattern"].get("Regex") for step in splits)
    ways = {(step["behavior"], step["invert"]) for step in splits}
    if len(patterns) == 1 and ways <= {("Isolated", False), ("Removed", True)}:
        known = patterns[0] if patterns[0] in SHARED else TRANSLATED.get(patterns[0])
        return (known,) if known else None
    return patterns if patterns == DEEPSEEK and ways == {("Isolated", False)} else None


def as_steps(patterns: tuple[str, ...]) -> dict[str, Any]:
    """The pre-tokenizer by which gigatoken knows these patterns."""
    plain = patterns == (GPT2,)
    if patterns == (CL100K,):
        patterns = (CL100K + "+",)  # The last alternative only ever finds one space.
    to_bytes = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": plain}
    splits = [
        {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False}
        for pattern in patterns
    ]
    return to_bytes if plain else {"type": "Sequence", "pretokenizers": [*splits, to_bytes]}
