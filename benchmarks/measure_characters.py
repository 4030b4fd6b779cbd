"""Check that gigatoken cuts around every character as the references do, for each split pattern.

python -m benchmarks.measure_characters [LIBRARY/PATTERN...]

Unassigned code points are left out, because documents that have one never reach it.
"""

import sys
import unicodedata
from importlib import import_module

STEP = 5000


def main() -> None:
    lookalikes = import_module("tests.measuring.lookalikes")
    differential = import_module("tests.measuring.differential")
    characters = [
        c for c in map(chr, range(sys.maxunicode + 1)) if unicodedata.category(c) not in ("Cn", "Cs")
    ]
    documents, failed = list(map(lookalikes.CONTEXTS.format, characters)), False
    for name in sys.argv[1:] or lookalikes.EDGE_FINDERS:
        tokenizer, engine = lookalikes.edge_finder(name)
        faults, taken = [], 0
        for start in range(0, len(documents), STEP):
            batch = documents[start : start + STEP]
            found, fast = differential.figures(tokenizer, engine, batch)
            taken += fast
            if found != differential.figures(tokenizer, None, batch)[0]:
                faults += [f"U+{ord(d[2]):04X}" for d in differential.disagreements(tokenizer, engine, batch)]
        print(
            f"{name}: {taken:,} of {len(documents):,} by the engine, {len(faults)} differ",
            *faults,
            flush=True,
        )
        failed |= bool(faults) or not taken
    sys.exit(failed)


if __name__ == "__main__":
    main()
