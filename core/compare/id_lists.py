"""Read token ids as people copy them."""

import re

from ..errors import TokenloupeError

MAX_IDS = 100_000
MAX_CHARACTERS = 2_000_000
_MAX_DIGITS = 18
# What PyTorch, NumPy, TensorFlow and JAX print around the numbers, much of which has digits of its own.
_WRAPPING = re.compile(
    r"""\b(?:shape|size)=\([\d, ]*\) | \b(?:dtype|device)=[\w.:'"]+ | \bnumpy=
    | <?\btf\.Tensor:? | \b(?:\w{1,10}\.)?(?:\w{0,6}[Tt]ensor|[Aa]rray|u?int\d\d)(?=\()""",
    re.VERBOSE,
)
_NAMED = re.compile(r"""\b(?:input_ids|token_ids|ids|tokens)['"]?\s{0,9}[:=]([^\]]*\]?)""")
_ITEM = re.compile(r"""[^\s,;\[\](){}>'"，]+""")


def parse_ids(pasted: str) -> list[int]:
    """`[1, 2]`, `1 2`, `tensor([[1, 2]], device='cuda:0')` and `{'input_ids': [1, 2], …}` are all [1, 2]."""
    if len(pasted) > MAX_CHARACTERS:
        raise TokenloupeError(f"This is more than {MAX_CHARACTERS:,} characters. Paste fewer ids.")
    bare = _WRAPPING.sub(" ", pasted)
    if named := _NAMED.search(bare):
        if re.match(r"\s*,?\s*\[", bare[named.end() :]):
            raise TokenloupeError("This is a batch of several texts. Paste the ids of one.")
        bare = named[1]
    items = _ITEM.findall(bare)
    if len(items) > MAX_IDS:
        raise TokenloupeError(f"These are {len(items):,} ids, and the limit is {MAX_IDS:,}. Paste fewer.")
    return [_id(item) for item in items]


def _id(item: str) -> int:
    if re.fullmatch(rf"-?[0-9]{{1,{_MAX_DIGITS}}}", item):
        return int(item)
    if item in ("...", "…"):
        raise TokenloupeError(
            "The list was shortened with “...” when it was printed. Print it with .tolist()."
        )
    raise TokenloupeError(
        f"“{item[:30]}” is not an id. Paste whole numbers, such as [9906, 1917] or tensor([9906, 1917])."
    )
