"""Translation memories in TMX, whose languages stand for columns."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import NoReturn
from xml.parsers import expat

from ..text.messages import Message, advise, say
from .cells import fold_name
from .columns import column_needed
from .limits import MAX_DOCUMENT_BYTES, RECORD_TOO_LONG, SAMPLE_ROWS
from .lines import utf8_chunks
from .model import BadRecord, Part, ReadOptions, Selection
from .notes import Notes
from .records import Numbered
from .streams import Meter

_CODES = ("bpt", "ept", "it", "ph", "ut")  # These hold the formatting of the translated file.
_MAX_DEPTH = 1000

_Unit = tuple[int, dict[str, str]]  # A translation unit's line, and its text in each language.


def plan(part: Part, options: ReadOptions, notes: Notes) -> tuple[Part, list[str]]:
    offered = _languages(islice(_units(part, Meter()), SAMPLE_ROWS))
    if not all(_find_language(offered, name) for name in options.columns):
        offered = languages(part)
    chosen = []
    for name in options.columns:
        if len(found := _find_language(offered, name)) != 1:
            fact = say("{file} has no single language called {name!r}.", file=part.name, name=name)
            raise column_needed(fact, offered)
        chosen += found
    notes.add(part.name, _describe_chosen if chosen else _describe_all)
    return replace(part, selection=Selection(tuple(dict.fromkeys(chosen)))), offered


def languages(part: Part) -> list[str]:
    """Read the whole file, since any unit may bring another language."""
    return _languages(_units(part, Meter()))


def documents(part: Part, meter: Meter) -> Iterator[Numbered]:
    """Yield each segment. A chosen language that a unit lacks gives a blank, to stay aligned."""
    chosen = list(map(fold_name, part.selection.names))
    for line, unit in _units(part, meter):
        texts = {fold_name(language): text for language, text in unit.items()}
        for language in chosen or texts:
            yield line, texts.get(language, "")


def _describe_chosen(files: str) -> Message:
    return say("Read each segment of {files} as one document, without its TMX markup.", files=files)


def _describe_all(files: str) -> Message:
    fact = say("Read the segments of all languages in {files}, without their TMX markup.", files=files)
    return advise(fact, say("--column chooses a language."), "column")


def _languages(units: Iterable[_Unit]) -> list[str]:
    return list({fold_name(language): language for _, unit in units for language in unit}.values())


def _find_language(offered: list[str], name: str) -> list[str]:
    """Find a language by its code, or else by the code without its region."""
    return [each for each in offered if fold_name(each) == fold_name(name)] or [
        each for each in offered if re.split("[-_]", fold_name(each))[0] == fold_name(name)
    ]


def _units(part: Part, meter: Meter) -> Iterator[_Unit]:
    reader, held = _UnitParser(), 0
    try:
        for chunk in utf8_chunks(part, meter):
            reader.parser.Parse(chunk)
            held = 0 if reader.done else held + len(chunk)
            if held > MAX_DOCUMENT_BYTES:
                raise BadRecord(reader.line, RECORD_TOO_LONG)
            yield from reader.done
            reader.done.clear()
        reader.parser.Parse(b"", True)
    except expat.ExpatError as error:
        problem = say("this is not valid XML ({reason}). Fix it.", reason=expat.ErrorString(error.code))
        raise BadRecord(error.lineno, problem) from None
    yield from reader.done


class _UnitParser:
    """Collects the units that expat's events complete. ElementTree would know no lines."""

    def __init__(self) -> None:
        self.done: list[_Unit] = []
        self.line = 1
        self._unit: dict[str, list[str]] = {}
        self._language = ""
        self._is_text: list[bool] = []  # For each open element.
        self.parser = expat.ParserCreate("utf-8")
        self.parser.buffer_text = True
        self.parser.StartElementHandler = self._open
        self.parser.EndElementHandler = self._close
        self.parser.CharacterDataHandler = self._add
        self.parser.EntityDeclHandler = self.parser.SkippedEntityHandler = self._refuse_entity

    def _open(self, tag: str, attributes: dict[str, str]) -> None:
        tag, line = tag.rpartition(":")[2], self.parser.CurrentLineNumber
        if not self._is_text and tag != "tmx":
            raise BadRecord(line, say("this is not a TMX translation memory. Rename it to read it as text."))
        if len(self._is_text) > _MAX_DEPTH:
            raise BadRecord(line, say("the XML is nested too deeply. Flatten it."))
        if tag == "tu":
            self.line, self._unit = line, {}
        elif tag == "tuv":
            self._language = attributes.get("xml:lang") or attributes.get("lang") or "und"
        elif tag == "seg" and self._language in self._unit:
            self._unit[self._language].append("\n")
        # A "sub" is text within a code, such as a footnote.
        self._is_text.append(tag in ("seg", "sub") or (self._is_text[-1:] == [True] and tag not in _CODES))

    def _close(self, tag: str) -> None:
        self._is_text.pop()
        if tag.rpartition(":")[2] == "tu":
            self.done.append((self.line, {name: "".join(texts) for name, texts in self._unit.items()}))

    def _add(self, text: str) -> None:
        if self._is_text[-1]:
            self._unit.setdefault(self._language, []).append(text)

    def _refuse_entity(self, name: str, *_: object) -> NoReturn:
        problem = say("the entity {name!r} is not one of XML's own. Write its text out.", name=name)
        raise BadRecord(self.parser.CurrentLineNumber, problem)
