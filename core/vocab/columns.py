"""Columns of many vocabularies, held in memory between searches.

A column is an SQL expression over `query.tokens`, with a value for each token. All columns of the same tables
have the same order, in which each vocabulary's ids rise. Vocabularies share most of their tokens, so a
test of a string is run once for each distinct one.
"""

import threading
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from cachetools import LRUCache, cached
from cachetools.keys import hashkey

from . import query

Tables = tuple[Path, ...]
MAX_BYTES = 300_000_000
_STARTS = "spaced IS NOT NULL"
_held: LRUCache[Any, Any] = LRUCache(MAX_BYTES, getsizeof=lambda column: column.nbytes)
_reading = threading.Condition()


def _keep(function: Callable[..., Any]) -> Any:
    return cached(_held, partial(hashkey, function), condition=_reading)(function)


@_keep
def values(tables: Tables, expression: str) -> np.ndarray:
    """Read numbers or flags that are never null."""
    return _read(tables, expression).to_numpy()


@_keep
def ranks(tables: Tables, expression: str) -> np.ndarray:
    """Give each token the place of its value among the distinct ones, from 1. A null has 0."""
    column = _encode(_read(tables, expression))
    places = pc.rank(column.dictionary).cast(pa.int32())
    return places.take(column.indices).fill_null(0).to_numpy()


def flag_where(tables: Tables, column: str, test: str, fields: Mapping[str, Any]) -> np.ndarray:
    """Flag the tokens whose string passes a test: SQL with `{}` for the string.

    A WordPiece that starts a word passes with a leading space or without, except by its `key`, which has one.
    """
    strings = _strings(tables, column)
    places = strings.indices.to_numpy()
    starts = np.flatnonzero([] if column == "key" else values(tables, _STARTS))
    with query.connection() as db:

        def run(words: pa.Array, word: str) -> np.ndarray:
            db.register("words", pa.table({"word": words}))
            sql = f"SELECT coalesce({test.replace('{}', word)}, false) AS passes FROM words"
            return db.execute(sql, fields).fetchnumpy()["passes"]

        passes = run(strings.dictionary, "word")[places]
        if len(starts):
            passes[starts] |= run(strings.dictionary.take(places[starts]), "(' ' || word)")
    return passes


def equal(tables: Tables, column: str, value: str | bytes) -> np.ndarray:
    """Flag the tokens as `flag_where` does, for the one test that needs no SQL."""
    strings = _strings(tables, column)
    places = strings.indices.to_numpy()
    same = places == strings.dictionary.index(value).as_py()
    if isinstance(value, str) and value.startswith(" "):
        same |= values(tables, _STARTS) & (places == strings.dictionary.index(value[1:]).as_py())
    return same


@_keep
def _strings(tables: Tables, column: str) -> pa.DictionaryArray:
    return _encode(_read(tables, column), null_encoding="encode")


def _encode(column: pa.ChunkedArray, null_encoding: str = "mask") -> pa.DictionaryArray:
    chunks = column.dictionary_encode(null_encoding).chunks  # They share one dictionary.
    return pa.DictionaryArray.from_arrays(
        pa.concat_arrays([each.indices for each in chunks]), chunks[-1].dictionary
    )


def _read(tables: Tables, expression: str) -> pa.ChunkedArray:
    with query.tokens(*tables) as db:
        return db.sql(f"SELECT {expression} FROM tokens").to_arrow_table().column(0)
