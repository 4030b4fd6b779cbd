import pytest

from core.vocab.table import ensure_table


@pytest.fixture(scope="session")
def table(real):
    """The per-token table of a catalog tokenizer."""
    return lambda name: ensure_table(real(name))
