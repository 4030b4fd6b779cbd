"""Folders, globs and pipes."""

import gzip
import io
import os
import pickle
import sys
import threading
from unittest.mock import Mock

import numpy as np
import pytest

from core import TokenloupeWarning, measure
from core.errors import TokenloupeError
from core.measuring.sources import open_source
from core.readers import ReadOptions, plan_source, small_files
from core.readers.small_files import FILES_WEIGHED

from .files import COMPRESSORS, DUTCH, FORMATS, batches, documents, notes, saved, table

CODE = "def f():\n\n    return 1\n"


def test_a_folder_of_every_format_in_order_of_name(put, tmp_path):
    names = sorted(f"{kind}/a.{kind}{suffix}" for kind in FORMATS for suffix in COMPRESSORS)
    names.sort(key=lambda name: name.split("/"))
    for name in names:
        kind = name.partition("/")[0]
        put(name, COMPRESSORS[name.partition(f"a.{kind}")[2]](saved(kind, table([name]))))
    assert documents(tmp_path) == names
    assert len(plan_source(str(tmp_path)).parts) == 1


def test_source_files_are_one_document_each_and_the_rest_is_named(put, tmp_path):
    for name in ("a.py", "lib/b.rs", "lib/c.go", "Makefile", ".git/config"):
        put(name, CODE)
    put("lib/__init__.py", "")
    put("package.json", '{"name": "x"}\n')
    put("logo.png", b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 4)
    (tmp_path / "loop").symlink_to(tmp_path)
    assert documents(tmp_path) == [CODE] * 4 + ['{"name": "x"}\n']
    assert len(documents(tmp_path, unit="line")) == 9
    for said, name in [("hidden:", ".git"), ("binary:", "logo.png"), ("special file:", "loop")]:
        assert f"{said} {tmp_path / name}." in notes(tmp_path)


def test_binary_data_that_passes_for_text_is_left_out_of_a_project(put, tmp_path):
    put("a.py", CODE)
    for kind in (">i2", "<i2", ">i4", "<f8"):
        np.save(tmp_path / f"{np.dtype(kind).name}-{kind[0] == '>'}.npy", np.arange(300, dtype=kind))
    put("b.pickle", pickle.dumps({"weights": list(range(300))}))
    put("c.dat", b"A header in plain words. " * 100 + bytes(100))
    assert documents(tmp_path) == [CODE]


def test_a_readme_and_a_licence_do_not_make_a_data_set_source_code(put, tmp_path):
    put("LICENSE", "terms")
    put("README.md", "about")
    put("train.csv", saved("csv", table(DUTCH, "review")))
    assert documents(tmp_path) == ["terms", "about", *DUTCH]


def test_an_unclear_table_among_code_suggests_a_glob(put, tmp_path):
    put("a.py", CODE)
    put("b.py", CODE)
    put("fixture.jsonl", '{"x": 1, "y": 2}\n')
    with pytest.raises(TokenloupeError, match=r"fixture\.jsonl has no column.*give a glob"):
        documents(tmp_path)


def test_text_files_in_a_folder_are_cut_into_lines(put, tmp_path):
    put("a.txt", "one\ntwo\n")
    put("b.txt", "three".encode("utf-16"))
    assert documents(tmp_path) == ["one", "two", "three"]
    assert documents(tmp_path, unit="document") == ["one\ntwo\n", "three"]


def test_a_source_tells_whether_text_is_cut_by_the_default_unit(put, tmp_path):
    code = put("a.py", CODE)
    put("b.jsonl", '{"text": "one"}')
    assert not open_source(tmp_path, ReadOptions()).has_default_unit
    assert open_source(code, ReadOptions()).has_default_unit
    put("c.txt", "one")
    mixed = open_source(tmp_path, ReadOptions())
    assert (mixed.has_default_unit, mixed.units) == (True, ["document", "record", "line"])
    assert not open_source(tmp_path, ReadOptions(unit="line")).has_default_unit


def test_globs(put, tmp_path):
    for name in ("a.txt", "b.log", "sub/c.txt", "sub/deep/d.txt", "e[1].log"):
        put(name, name)
    assert documents(tmp_path / "*.txt") == ["a.txt"]
    assert documents(tmp_path / "**" / "*.txt") == ["a.txt", "sub/c.txt", "sub/deep/d.txt"]
    assert documents(tmp_path / "s*") == documents(tmp_path / "sub/**") == ["sub/c.txt", "sub/deep/d.txt"]
    assert documents(tmp_path / "e[1].log") == ["e[1].log"]


def test_a_folder_that_a_recursive_glob_names_is_read_once(put, tmp_path):
    wanted = ["de/train", "en/train/a.txt", "en/train/train/b.txt"]
    for name in (*wanted, "en/test/c.txt"):
        put(name, name)
    assert documents(tmp_path / "**" / "train") == wanted


@pytest.mark.parametrize("name", ["missing.txt", "*.nothing", "nul\0/*", "x" * 5000], ids=range(4))
def test_a_path_that_names_nothing(tmp_path, name):
    with pytest.raises(TokenloupeError, match="There is no file or folder"):
        documents(tmp_path / name)


def test_an_empty_folder(tmp_path):
    with pytest.raises(TokenloupeError, match="holds no file with text"):
        documents(tmp_path)


def test_many_small_files_share_few_parts_and_batches(put, tmp_path):
    for index in range(1000):
        put(f"{index:04}.py", f"x = {index:04}\n" * 10)
    assert documents(tmp_path) == [f"x = {index:04}\n" * 10 for index in range(1000)]
    assert len(batches(tmp_path)) == len(batches(tmp_path, places=True)) == 1
    assert len(plan_source(str(tmp_path), part_bytes=30_000).parts) == 4
    assert "and 997 more" in notes(tmp_path)


ODD_FILES = {
    "txt": [
        "\ufeffmarked\r\n",
        "old\rmac",
        "één".encode("utf-16"),
        gzip.compress(b"packed"),
        "",
        "a\n" * 9000,
    ],
    "jsonl": [
        '{"id": 1, "body": "In another column."}',
        '[{"id": 1, "text": "listed"}]',
        "",
        '{"id": 1, "text": null}',
    ],
    "json": ['{"data": [{"text": "wrapped"}]}', '{"id": 1, "text": "a"}\n{"id": 2, "text": "b"}', '["bare"]'],
    "csv": ["text,id\nswapped,1", "Title\nid,text,year\n1,titled,2", 'id;text;year\n1;"a, b";2'],
    "tsv": ['id\ttext\tyear\n1\t"quoted"\t2', 'id\ttext\tyear\n1\t"Go," he said\t2'],
}


@pytest.mark.parametrize("kind", ODD_FILES)
def test_each_of_many_small_files_is_read_as_it_is_alone(put, tmp_path, kind):
    usual = [saved(kind, table([f"Ferry {n} was late."])) for n in range(FILES_WEIGHED + 5)]
    paths = [put(f"{n:03}.{kind}", content) for n, content in enumerate(usual + ODD_FILES[kind] + usual[:2])]
    alone = [(str(path), text) for path in paths for text in documents(path)]
    found = [
        pair
        for batch in batches(tmp_path)
        for pair in zip(batch.files, batch.documents.to_pylist(), strict=True)
    ]
    assert found == alone


def test_many_small_files_are_planned_by_the_first_and_all_named_in_notes(put, tmp_path, monkeypatch):
    for index in range(300):
        put(f"{index:03}.json", '{"text": "one", "summary": "It was late again."}')
    monkeypatch.setattr(small_files, "plan_file", planned := Mock(wraps=small_files.plan_file))
    assert notes(tmp_path).count("and 297 more") == 2
    assert planned.call_count == FILES_WEIGHED


def test_a_fault_among_small_files_names_its_own_file(put, tmp_path):
    put("a.jsonl", '{"text": "fine"}\n')
    put("b.jsonl", '{"text": "fine"}\n{"other": "x"}\n')
    with pytest.raises(TokenloupeError, match=r"b\.jsonl, line 2:"):
        documents(tmp_path)


@pytest.mark.parametrize("suffix", COMPRESSORS)
@pytest.mark.parametrize("kind", FORMATS)
def test_standard_input(monkeypatch, kind, suffix):
    data = COMPRESSORS[suffix](saved(kind, table(DUTCH)))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    assert documents("-") == DUTCH


def test_a_named_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=(b"one\ntwo\n",), daemon=True).start()
    assert documents(pipe) == ["one", "two"]


def test_a_file_name_that_is_not_utf8_can_be_shown(put):
    path = put(os.fsdecode(b"caf\xe9.csv"), "id,text\n1,one\n")
    source = plan_source(str(path))
    assert documents(path) == ["one"]
    assert b"caf" in source.name.encode()
    assert b"caf" in source.notes[0].encode()


def test_a_folder_that_a_recursive_wildcard_matches_is_named_as_left_out(tmp_path):
    for name in ("train.txt", "training/part.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("tea")
    with pytest.warns(TokenloupeWarning, match="nothing matches: .*training"):
        assert measure(f"{tmp_path}/**/train*", "byt5").tokens.item() == 3
    assert not [note for note in measure(f"{tmp_path}/**/*", "byt5").attrs["notes"] if "Left out" in note]
