import pytest
import streamlit as st

from ui import session


@pytest.mark.parametrize(
    ("address", "variable", "shared"),
    [
        *[(address, "", False) for address in ("127.0.0.1", "localhost", "::1")],
        *[(address, "0", True) for address in ("0.0.0.0", "::", "192.0.2.1", "tokens.example", None)],
        ("127.0.0.1", "1", True),
    ],
)
def test_it_is_on_beyond_loopback_and_on_request(address, variable, shared, monkeypatch):
    monkeypatch.setenv("TOKENLOUPE_SHARED", variable)
    monkeypatch.setattr(st, "get_option", {"server.address": address}.__getitem__)
    assert session.is_shared() is shared
