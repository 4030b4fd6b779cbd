"""Sentences about a source, grouped so that many files give few notes."""

from collections import Counter
from collections.abc import Callable, Mapping

from ..text.messages import Message, advise, listed, omission, say, say_count

_NAMES_SHOWN = 3

Wording = Callable[[str], Message]  # Writes a note about the files that it is given.


class Notes:
    def __init__(self) -> None:
        self._files: dict[str, tuple[Wording, list[str]]] = {}
        self._unread: dict[tuple[object, ...], tuple[list[str], Counter[str | None]]] = {}

    def add(self, name: str, wording: Wording) -> None:
        """Note something of a file. Files of which the same is said share one sentence."""
        self._files.setdefault(wording(""), (wording, []))[1].append(printable(name))

    def omit(self, name: str, wording: Wording) -> None:
        """Note that a file, or some of it, is not counted."""
        self.add(name, lambda files: omission(wording(files)))

    def omit_fields(self, name: str, counted: int | None, sizes: Mapping[str, int]) -> None:
        """Note fields of free text that are not counted, given the bytes of each in a file's sample.

        `counted` is the bytes of the chosen field, or None where the sample can't give fair shares.
        """
        names, totals = self._unread.setdefault((counted is None, *sizes), ([], Counter()))
        names.append(printable(name))
        totals.update(sizes)
        if counted is not None:
            totals[None] += counted

    def update(self, other: "Notes") -> None:
        for key, (wording, names) in other._files.items():
            self._files.setdefault(key, (wording, []))[1].extend(names)
        for fields, (names, sizes) in other._unread.items():
            own_names, totals = self._unread.setdefault(fields, ([], Counter()))
            own_names.extend(names)
            totals.update(sizes)

    def repeat(self, earlier: "Notes", name: str) -> None:
        """Give another file the notes that `earlier` has. `name` is printable already."""
        for key in earlier._files:
            self._files[key][1].append(name)
        for fields in earlier._unread:
            self._unread[fields][0].append(name)

    def sentences(self) -> list[str]:
        found: list[str] = [wording(listed(names, _NAMES_SHOWN)) for wording, names in self._files.values()]
        return found + [
            _unread(listed(names, _NAMES_SHOWN), totals) for names, totals in self._unread.values()
        ]


def hidden(files: str) -> Message:
    return say("Left out as hidden: {files}.", files=files)


def skipped_blanks(count: int) -> Message:
    return say_count(
        "Skipped {count:,} blank line or empty cell.", "Skipped {count:,} blank lines or empty cells.", count
    )


def as_plain_text(files: str) -> Message:
    fact = say("Read {files} as plain text.", files=files)
    return advise(fact, say("--column doesn't apply to it."), "column")


def as_records(files: str) -> Message:
    fact = say("Read each record of {files} as one document.", files=files)
    return advise(fact, say("--unit applies to files of plain text only."), "unit")


def printable(name: str) -> str:
    """Escape the surrogates of a file name in another encoding, which can be neither printed nor stored."""
    return name.encode("utf-8", "backslashreplace").decode()


def _unread(files: str, totals: Counter[str | None]) -> Message:
    sizes = [(name, size) for name, size in totals.most_common() if name is not None]
    if None in totals:
        fact = say(
            "Left out the free text of {files} in {columns}, as shares of the text in the first records.",
            files=files,
            columns=listed([_with_share(name, size / max(1, totals.total())) for name, size in sizes], 20),
        )
    else:
        columns = listed([repr(name) for name, _ in sizes], 20)
        fact = say("Left out the free text of {files} in {columns}.", files=files, columns=columns)
    return omission(advise(fact, say("Repeat --column to count several fields."), "column"))


def _with_share(column: str, share: float) -> Message:
    if share < 0.01:
        return say("{column!r} (under 1%)", column=column)
    return say("{column!r} ({share:.0%})", column=column, share=share)
