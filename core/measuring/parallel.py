"""The user's own parallel corpus: the same documents, in the same order, in each of several languages."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa

from .. import readers
from ..errors import TokenloupeError
from ..readers import Batch, ReadOptions, UnreadText, tmx
from ..readers.batches import is_filled, repeat_name, where
from ..readers.cells import fold_name
from ..readers.model import ColumnNeeded
from ..readers.planning import without_extension
from ..readers.sources import is_about_file
from ..text.messages import advise, fact_of, is_omission, listed, omission, option_of, say, say_count
from .sources import Corpus, Part, Source, as_list, batches, in_memory, is_source, open_source, open_sources

_ENGLISH = ("en", "eng", "eng_latn", "english", "en_us", "en-us", "en_gb", "en-gb")
# OPUS and WMT keep these beside the languages, with a line for each sentence.
_SIDE_FILE = re.compile(r"(doc)?ids|idx|scores?|align(ments?)?|domains?|urls|meta(data)?|xml")
_IDENTIFIER = re.compile(r"[!-~]*[0-9/][!-~]*")
_SAMPLE_LINES = 200
# A language may have one more line for each byte of its files, which stops only a compressed bomb.
_FREE_LINES = 5_000_000
_MAX_LINES = 100_000_000  # Aligning takes a byte of memory for each.


def open_parallel(
    specs: Any, options: ReadOptions, reference: str | os.PathLike[str] | None = None
) -> tuple[dict[str, Source], str]:
    """Return a source for each language, and the language that the others are compared with.

    `specs` are a file for each language, a TMX file, or one table with an `options.column` for each.
    `reference` is a language, a column or a file; by default English, or else the first.
    Each source is one part, so that the blocks of all languages pair up.
    """
    options = replace(options, blanks=True)
    given = as_list(specs)
    wanted = None if reference is None else os.fspath(reference) if is_source(reference) else str(reference)
    if len(given) == 1 and options.columns and (len(options.columns) > 1 or _is_one_table(given[0], options)):
        languages = _columns(given[0], options, wanted)
    elif len(given) == 1 and (codes := _tmx_languages(given[0], options)):
        languages = _columns(given[0], replace(options, column=codes), None)
    else:
        try:
            languages, wanted = _files(given, options, wanted)
        except ColumnNeeded as error:
            if len(given) > 1 or not _is_one_table(given[0], options):
                raise
            advice = say(
                "Give a --column for each language: {columns}.", columns=listed(map(repr, error.columns), 40)
            )
            raise ColumnNeeded(advise(fact_of(error.message), advice, "column"), error.columns) from None
    if len(languages) < 2:
        fact = say("A parallel corpus needs two languages or more.")
        advice = say("Give a file for each, or a table and a --column for each.")
        raise TokenloupeError(advise(fact, advice, "column"))
    return _align(languages), _reference(list(languages), wanted)


def _is_one_table(given: Any, options: ReadOptions) -> bool:
    return not isinstance(given, str | os.PathLike) or os.path.isfile(given)


def _tmx_languages(given: Any, options: ReadOptions) -> list[str]:
    """Return the languages of a file, or of a folder of files, in TMX. Other sources have none."""
    if not isinstance(given, str | os.PathLike) or not (os.path.isfile(given) or os.path.isdir(given)):
        return []
    try:
        files = open_source(given, options).files
    except ColumnNeeded:
        return []
    if any(file.format != "tmx" for file in files):
        return []
    return list({fold_name(code): code for file in files for code in tmx.languages(file)}.values())


def _columns(table: Any, options: ReadOptions, reference: str | None) -> dict[str, Source]:
    names = list(options.columns)
    if reference is not None and fold_name(reference) not in map(fold_name, names):
        names.insert(0, reference)
    if isinstance(table, Corpus) and isinstance(table.texts, Iterator):  # Each column is read by itself.
        table = Corpus(list(table.texts), table.name)
    elif isinstance(table, str) and table == "-":
        raise TokenloupeError(
            say("A table of several languages can't come from standard input. Give its file.")
        )
    return {name: open_source(table, replace(options, column=name)) for name in names}


def _files(
    given: list[Any], options: ReadOptions, reference: str | None
) -> tuple[dict[str, Source], str | None]:
    """Return each file under its language, and the reference with a file's path turned into that language."""
    is_file = reference is not None and os.path.isfile(reference)
    by_line = replace(options, unit=options.unit or "line")
    opened = open_sources([*given, reference] if is_file else given, by_line, each=True)
    texts = [source for source in opened if not is_about_file(source.name)]
    side = [source.name for source in texts if _is_side_file(source)]
    side = side if len(texts) - len(side) > 1 else []
    files = {os.path.realpath(source.name): source for source in texts if source.name not in side}
    # The first source carries the notes on the folder, though it may be no language.
    others = (source for source in opened if os.path.realpath(source.name) not in files)
    passed_over = [note for source in others for note in source.notes if is_omission(note)]
    if side:
        passed_over.append(
            say("Passed over as ids or scores, not a language: {files}.", files=listed(side, 3))
        )
    languages = dict(zip(files, _languages([source.name for source in files.values()]), strict=True))
    if is_file:
        reference = languages.get(os.path.realpath(str(reference)), reference)
    found: dict[str, Source] = {}
    for path, source in files.items():
        notes = [n for n in source.notes if options.unit or option_of(n) != "unit"]
        found[languages[path]] = replace(source, notes=notes if found else notes + passed_over)
    return found, reference


def _is_side_file(source: Source) -> bool:
    """Whether it says something about each sentence, to go by its name or by its lack of words."""
    if _SIDE_FILE.fullmatch(without_extension(os.path.basename(source.name)).lower().rpartition(".")[2]):
        return True
    first = next((batch for part in source.parts for batch in batches(part)), None)
    lines = first.documents[:_SAMPLE_LINES].to_pylist() if first else []
    words = [word[:100] for line in lines for word in line[:1000].split()]
    return sum(1 for word in words if _IDENTIFIER.fullmatch(word)) > 0.9 * len(words)


def _languages(names: list[str]) -> list[str]:
    """Name each file by what tells it apart: "en" of corpus/en.txt, news.en or en/news.txt."""
    paths = [os.path.abspath(without_extension(name)) for name in names]
    pieces = [re.split(r"[/\\.]", path) for path in paths]
    shared = [set(own) for own in pieces]
    common = set.intersection(*shared) if shared else set()
    distinct = [".".join(piece for piece in own if piece not in common) for own in pieces]
    stems = [os.path.basename(path) for path in paths]
    return next((found for found in (distinct, stems) if all(found) and len(set(found)) == len(names)), names)


def _reference(languages: list[str], wanted: str | None) -> str:
    if wanted is None:
        return next(
            (name for name in languages if fold_name(name).rpartition(".")[2] in _ENGLISH), languages[0]
        )
    for name in sorted(languages, key=lambda name: name != wanted):
        if fold_name(wanted) in (fold_name(name), fold_name(name).rpartition(".")[2]) or wanted.endswith(
            f"/{name}"
        ):
            return name
    if (
        len(
            regional := [name for name in languages if fold_name(name).partition("-")[0] == fold_name(wanted)]
        )
        == 1
    ):
        return regional[0]
    fact = say(
        "The reference {name!r} is none of the languages: {languages}.",
        name=wanted,
        languages=listed(languages, 20),
    )
    raise TokenloupeError(advise(fact, say("Give --reference one of them."), "reference"))


def _align(languages: dict[str, Source]) -> dict[str, Source]:
    """Keep the same lines of each: a line that one language leaves blank would make it look cheaper."""
    filled = {language: _filled_lines(source) for language, source in languages.items()}
    if len({len(lines) for lines in filled.values()}) > 1:  # Blank lines at the end mean nothing.
        filled = {name: lines[: lines.tobytes().rfind(1) + 1] for name, lines in filled.items()}
    first, *others = languages
    for other in others:
        if len(filled[other]) != len(filled[first]):
            raise TokenloupeError(
                say(
                    "The texts are not parallel, as their numbers of lines differ: {first} has {lines:,} and "
                    "{other} has {other_lines:,}. Each line must say the same in every language.",
                    first=languages[first].name,
                    lines=len(filled[first]),
                    other=languages[other].name,
                    other_lines=len(filled[other]),
                )
            )
    kept, used = reduce(np.logical_and, filled.values()), reduce(np.logical_or, filled.values())
    if not kept.any():
        raise TokenloupeError(
            say("No line has text in every language. Leave out the languages that are empty.")
        )
    return {
        language: Source(language, [_only(source, kept)], source.notes + _note_gaps(used & ~filled[language]))
        for language, source in languages.items()
    }


def _filled_lines(source: Source) -> np.ndarray:
    limit = min(_FREE_LINES + source.size, _MAX_LINES)
    filled, count = [np.zeros(0, bool)], 0
    for batch in (batch for part in source.parts for batch in batches(part)):
        filled.append(is_filled(batch.documents))
        if (count := count + len(batch.documents)) > limit:
            raise TokenloupeError(
                say(
                    "{file}, line {line}: the limit for parallel text of this size is {limit:,} lines. "
                    "Compare the first lines of each language.",
                    file=source.name,
                    line=limit + 1,
                    limit=limit,
                )
            )
    return np.concatenate(filled)


def _note_gaps(gaps: np.ndarray) -> list[str]:
    if not gaps.any():
        return []
    note = say_count(
        "{count:,} line is blank where another language has text (number {first:,}). "
        "It is left out of every language.",
        "{count:,} lines are blank where another language has text (first, number {first:,}). "
        "They are left out of every language.",
        int(np.count_nonzero(gaps)),
        first=int(gaps.argmax()) + 1,
    )
    return [omission(note)]


def _only(source: Source, kept: np.ndarray) -> Part:
    """Return the kept lines as one part. Files are read again when it is counted, so that none is held."""
    if files := source.files:
        bits = np.packbits(kept).tobytes()
        return readers.Part(files[0].path, source.size, source.name, "files", members=tuple(files), kept=bits)
    found = [batch for part in source.parts for batch in batches(part)]
    documents = where(pa.concat_arrays([batch.documents for batch in found])[: len(kept)], kept)
    repaired, left_out = sum(b.repaired for b in found), sum((b.left_out for b in found), UnreadText())
    places = repeat_name(source.name, len(documents)), np.flatnonzero(kept) + 1
    return in_memory(Batch(documents, 0, 0, repaired, left_out, *places))
