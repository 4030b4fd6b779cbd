import pytest

from .checking import edited

SMALL_MERGES = 2500


@pytest.fixture(scope="session")
def small(real):
    """GPT-2 as it stood after its first merges: real, and quick to compare many times."""

    def shrink(spec):
        model, size = spec["model"], 256 + SMALL_MERGES
        model["merges"] = [merge.split(" ") for merge in model["merges"][:SMALL_MERGES]]
        model["vocab"] = {piece: id_ for piece, id_ in model["vocab"].items() if id_ < size}
        model["vocab"]["<|endoftext|>"] = spec["added_tokens"][0]["id"] = size

    return edited(real("gpt2"), shrink)
