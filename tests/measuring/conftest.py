import json
from random import Random

import pytest

from core.measuring import engines

WORDS = [
    *("the", "river", "ran", "past", "old", "mills", "and", "für", "ihn", "山", "川", "ветер", "12", "345"),
    *("isn't", "quick", "(brown)", "fox,", "naïve"),
]


@pytest.fixture
def eager(monkeypatch):
    """Engines are built however short the text."""
    monkeypatch.setattr(engines, "REPAID_AFTER_BYTES", 0)


@pytest.fixture(scope="session")
def prose():
    """Seeded lines whose length and mix of words drift, as a real corpus's do."""

    def lines(count, seed=0):
        random, made = Random(seed), []
        while len(made) < count:
            words, longest = random.sample(WORDS, 6), random.randint(3, 30)
            made += [" ".join(random.choices(words, k=random.randint(1, longest))) for _ in range(25)]
        return made[:count]

    return lines


@pytest.fixture(scope="session")
def write():
    def save(path, lines):
        records = [json.dumps({"text": line}) for line in lines] if path.suffix == ".jsonl" else lines
        path.write_bytes("".join(f"{record}\n" for record in records).encode())
        return path

    return save
