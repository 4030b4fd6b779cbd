"""Sentences about a source, grouped so that many files give few notes."""

NAMES_SHOWN = 3


class Notes:
    def __init__(self) -> None:
        self._files: dict[tuple[str, str], list[str]] = {}

    def add(self, before: str, name: str, after: str) -> None:
        """Note "{before} {name}{after}". Files with the same words around them share a sentence."""
        self._files.setdefault((before, after), []).append(printable(name))

    def sentences(self) -> list[str]:
        return [f"{before} {listed(names)}{after}" for (before, after), names in self._files.items()]


def printable(name: str) -> str:
    """A file name in another encoding holds surrogates, which can be neither printed nor stored."""
    return name.encode("utf-8", "backslashreplace").decode()


def listed(names: list[str], shown: int = NAMES_SHOWN) -> str:
    more = len(names) - shown
    return ", ".join(names[:shown]) + (f" and {more:,} more" if more > 0 else "")
