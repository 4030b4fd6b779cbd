"""SOURCE:WEIGHT, which gives a source a share of the bytes."""

import math
import os
from typing import Any

from ..errors import TokenloupeError


def split_weight(given: Any) -> tuple[Any, float | None]:
    """Split "cc100/nl:60" or "notes.txt:25%" into the source and its weight. A path that exists has none."""
    if not isinstance(given, str) or ":" not in given or os.path.exists(os.path.expanduser(given)):
        return given, None
    name, _, text = given.rpartition(":")
    try:
        weight = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:  # Part of a name, as in C:\text.
        return given, None
    if not 0 < weight < math.inf:
        raise TokenloupeError(f"A source's weight is a number above 0, such as 0.7 or 70%, not {text!r}.")
    return name, weight
