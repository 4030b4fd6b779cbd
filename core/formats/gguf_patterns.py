"""How the pre-tokenizers that GGUF files name split text. The names and the rules are llama.cpp's."""

from typing import NamedTuple


class Splitting(NamedTuple):
    patterns: tuple[str, ...]  # Applied in turn.
    whole_words: bool = False  # A word that is in the vocabulary is one token, whatever the merges say.
    adds_bos: bool = False  # Where the file doesn't say.
    simplified: bool = False  # Unlike the maker, llama.cpp cuts at combining marks or misses capitals.
    byte_level: bool = True  # Or else pieces are text, with ▁ for a space and byte fallback.


_ENDINGS = "(?:'[sS]|'[tT]|'[rR][eE]|'[vV][eE]|'[mM]|'[lL][lL]|'[dD])"
_LEAD = r"[^\r\n\p{L}\p{N}]?"
_SPACES = r"\s*[\r\n]+|\s+(?!\S)|\s+"
_SIGNS = r" ?[^\s\p{L}\p{N}]+[\r\n]*"
_SIGNS_AND_SLASHES = r" ?[^\s\p{L}\p{N}]+[\r\n/]*"
_DIGIT, _THREE_DIGITS = r"\p{N}", r"\p{N}{1,3}"
_THOUSANDS = r"\P{N}*+\p{N}{1,3}(?=(?:\p{N}{3})*(?!\p{N}))|\P{N}+"  # llama.cpp makes no cut before a number.
_HALVING_SPACES = "|".join(rf"\s{{{2**power}}}(?!\S)" for power in range(9, 1, -1))
_LINES = r"[^\n]+|\n+"
_GPT2 = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)"
_BLOOM = r" ?[^(\s|.,!?…。，、।۔،)]+"
_HAN = (
    r"\x{3400}-\x{4DBF}\x{4E00}-\x{9FFF}\x{F900}-\x{FAFF}"
    r"\x{20000}-\x{2A6DF}\x{2A700}-\x{2EBEF}\x{2F800}-\x{2FA1F}"
)
_HAN_AND_KANA = "[一-龥぀-ゟ゠-ヿ]+"
_HAN_AND_HANGUL = r"[\x{800}-\x{9FA5}\x{AC00}-\x{D7FF}]+"
_DEEPSEEK_LETTERS = (
    r"A-Za-zµÀ-ÖØ-öø-ƺƼ-ƿǄ-ʓʕ-ʯͰ-ͳͶͷͻ-ͽͿΆΈ-ΊΌΎ-ΡΣ-ϵϷ-ҁҊ-ԯԱ-ՖႠ-ჅᎠ-Ᏽᏸ-ᏽᲐ-ᲺᲽ-Ჿᴀ-ᴫᵫ-ᵷᵹ-ᶚḀ-ἕἘ-Ἕἠ-ὅὈ-Ὅ"
    r"ὐ-ὗὙὛὝὟ-\x{1F7D}ᾀ-ᾴᾶ-ᾼ\x{1FBE}ῂ-ῄῆ-ῌῐ-\x{1FD3}ῖ-\x{1FDB}ῠ-Ῥῲ-ῴῶ-ῼℂℇℊ-ℓℕℙ-ℝℤ\x{2126}ℨ"
    r"\x{212A}-ℭℯ-ℴℹℼ-ℿⅅ-ⅉⅎↃↄⰀ-ⱻⱾ-ⳤⳫ-ⳮⳲⳳꙀ-ꙭꚀ-ꚛꜢ-ꝯꝱ-ꞇꞋ-ꞎꭰ-ꮿﬀ-ﬆﬓ-ﬗＡ-Ｚａ-ｚ\x{10400}-\x{1044F}"
    r"\x{104B0}-\x{104D3}\x{104D8}-\x{104FB}\x{10C80}-\x{10CB2}\x{10CC0}-\x{10CF2}"
    r"\x{118A0}-\x{118DF}\x{1E900}-\x{1E943}"
)
_DEEPSEEK_WORDS = r"[!-/:-@\[-`{-~][A-Za-z]+|[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+| ?[\p{P}\p{S}]+"
_DEEPSEEK3 = rf"{_DEEPSEEK_WORDS}[\r\n]*|{_SPACES}"
_AFMOE_SCRIPTS = (
    r"[\x{E40}-\x{EFF}\x{1000}-\x{109F}\x{1100}-\x{11FF}\x{1780}-\x{17FF}\x{2F00}-\x{2FDF}\x{3040}-\x{30FF}"
    r"\x{3400}-\x{4DBF}\x{4E00}-\x{9FFF}\x{A9E0}-\x{A9FF}\x{AA60}-\x{AA7F}\x{AC00}-\x{D7AF}\x{8C48}-\x{FAFF}"
    r"\x{FF65}-\x{FF9F}]+"
)


def _plain(digits: str, words: str = r"\p{L}+", signs: str = _SIGNS, spaces: str = _SPACES) -> str:
    """Write a pattern in the manner of Llama 3's."""
    return "|".join([_ENDINGS, _LEAD + words, digits, signs, spaces])


def _case_pattern(
    digits: str,
    endings: str = _ENDINGS + "?",
    upper: str = r"[\p{L}&&[^a-z]]",
    lower: str = r"[\p{L}&&[^A-Z]]",
) -> str:
    """Write a pattern whose words end where lower case turns to upper. llama.cpp knows case only in ASCII."""
    words = f"{_LEAD}{upper}*{lower}+{endings}|{_LEAD}{upper}+{lower}*{endings}"
    return "|".join([words, digits, _SIGNS_AND_SLASHES, _SPACES])


_LLAMA3, _QWEN2 = _plain(_THREE_DIGITS), _plain(_DIGIT)
_FAMILIES = {
    "gpt-2 phi-2 mpt olmo jais roberta-bpe jina-es jina-de jina-v1-en jina-v2-es jina-v2-de jina-v2-code "
    "gigachat a.x-4.0 mellum modern-bert exaone4 trillion granite-docling": Splitting((_GPT2,)),
    "starcoder refact command-r smollm codeshell exaone minerva-7b mellum2": Splitting((_DIGIT, _GPT2)),
    "falcon": Splitting((r"[\p{P}$+<=>^~|`]+", _GPT2, "[0-9][0-9][0-9]")),
    "default": Splitting((r"[\p{P}$+<=>^~|]+", _GPT2, r"\p{N}+", "[0-9][0-9][0-9]")),
    "bloom poro-chat gpt3-finnish": Splitting((_BLOOM,)),
    "viking": Splitting((_BLOOM, _DIGIT)),
    "chameleon": Splitting(
        ("<sentinel:[0-9]+>", "IMGIMG[A-I]{1,4}Z", r"[\t\n]|    |  ", _DIGIT, r"[\p{P}!-/:-@\[-`{-~]", _GPT2),
        adds_bos=True,
    ),
    "llama-bpe llama3 llama-v3 falcon3 falcon-h1 pixtral midm-2.0 lfm2 jina-v5-nano": Splitting(
        (_LLAMA3,), whole_words=True, adds_bos=True
    ),
    "dbrx smaug-bpe chatglm-bpe": Splitting((_LLAMA3,)),
    "glm4 glm5": Splitting((_LLAMA3,), whole_words=True),
    "minicpm5": Splitting((_THREE_DIGITS, _plain(r"\p{N}+")), whole_words=True),
    "jais-2": Splitting((_plain(_THREE_DIGITS, spaces=rf"\s*[\r\n]+|{_HALVING_SPACES}|\s{{1,2}}(?!\S)|\s"),)),
    "qwen2 deepseek-r1-qwen stablelm2 kormo f2llmv2 megrez hunyuan solar-open grok-2 "
    "bailingmoe bailingmoe2 llada-moe": Splitting((_QWEN2,)),
    "qwen35": Splitting((_plain(_DIGIT, r"[\p{L}\p{M}]+", r" ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*"),)),
    "laguna": Splitting((_LINES, _QWEN2)),
    "ufakzeka": Splitting((_QWEN2.removeprefix(_ENDINGS + "|"),)),
    "seed-coder": Splitting((_plain(_DIGIT, signs=r" ?[^\s\p{L}\p{N}]+"),)),
    "exaone-moe": Splitting(
        (_plain(_DIGIT, r"(?:\p{L}\p{M}*(?: \p{L}\p{M}*)*)+", r" ?[^\s\p{L}\p{N}]+[\r\n/]?"),)
    ),
    "deepseek-llm": Splitting(
        (
            r"[\r\n]",
            rf"\s?[{_DEEPSEEK_LETTERS}]+",
            r"\s?[!-/:-~！-／：-～‘-‟\x{3000}-。]+",
            r"\s+$",
            _HAN_AND_HANGUL,
            r"\p{N}+",
        )
    ),
    "deepseek-coder": Splitting((r"[\r\n]", r"\s?\p{L}+", r"\s?\p{P}+", _HAN_AND_HANGUL, _DIGIT)),
    "deepseek-v3 hunyuan-dense joyai-llm hy_v4": Splitting((_THREE_DIGITS, _HAN_AND_KANA, _DEEPSEEK3)),
    "spark2_5": Splitting((_THREE_DIGITS, _HAN_AND_KANA, rf"{_DEEPSEEK_WORDS}|[\r\n]|\s+(?!\S)|\s+", _DIGIT)),
    "afmoe": Splitting((_THOUSANDS, _AFMOE_SCRIPTS, _DEEPSEEK3)),
    "gpt-4o llama4 kanana2 talkie minimax-m2": Splitting((_case_pattern(_THREE_DIGITS),), simplified=True),
    "tekken": Splitting((_case_pattern(_DIGIT, ""),), whole_words=True, adds_bos=True, simplified=True),
    "granite-embed-multi-97m": Splitting(
        (_case_pattern(_THREE_DIGITS, upper=r"[\p{L}\p{M}&&[^a-z]]", lower=r"[\p{L}\p{M}&&[^A-Z]]"),),
        whole_words=True,
        simplified=True,
    ),
    "tiny_aya cohere2moe": Splitting(
        (_THOUSANDS, _case_pattern(_THREE_DIGITS, upper=r"[\p{L}\p{M}]", lower=r"[\p{L}\p{M}]")),
        simplified=True,
    ),
    "youtu": Splitting(
        (
            rf"[가-힣ㄱ-ㆎ]+|[！…“”‘’—：；，、-〿︰-﹏]+|[ㄅ-ㄯ]+|{_HAN_AND_KANA}",
            _case_pattern(_DIGIT, upper=r"[\p{L}\p{M}]", lower=r"[\p{L}\p{M}]"),
        ),
        whole_words=True,
        simplified=True,
    ),
    "superbpe": Splitting((r"\p{N}+", "[0-9]{1,3}(?=(?:[0-9]{3})*(?![0-9]))")),
    "kimi-k2": Splitting(
        (rf"[{_HAN}]+|{_LEAD}[\p{{L}}&&[^{_HAN}]]+{_ENDINGS}?|{_THREE_DIGITS}|{_SIGNS}|{_SPACES}",),
        simplified=True,
    ),
    "gemma4 granite-embed-multi-311m": Splitting((_LINES,), adds_bos=True, byte_level=False),
    "sarvam-moe": Splitting((_LINES,), byte_level=False),
}
PRE_TOKENIZERS = {name: splitting for names, splitting in _FAMILIES.items() for name in names.split()}
