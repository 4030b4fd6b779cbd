"""The characters that a pruned tokenizer must still spell, where no bytes can stand in for them."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from ..text.messages import say
from ..text.scripts import OTHER, SCRIPTS, script_name, script_of

# These have thousands of characters, which a stray name in a long text doesn't justify.
LARGE_SCRIPTS = ("Han", "Hangul")
STRAY_SHARE = 1e-4


@dataclass(frozen=True)
class Alphabet:
    """Whole scripts, single characters of others, and what all scripts share: digits, symbols and emoji."""

    scripts: frozenset[str] = frozenset()
    characters: frozenset[str] = frozenset()

    @classmethod
    def of(cls, texts: Iterable[Mapping[str, int]]) -> "Alphabet":
        """Find what any of these texts uses. Each is given as the counts of its characters."""
        scripts, characters = set[str](), set[str]()
        for counts in texts:
            by_script = Counter[str | None]()
            for character, count in counts.items():
                by_script[script_of(character)] += count
            stray = STRAY_SHARE * by_script.total()
            scripts |= {s for s, n in by_script.items() if s and (s not in LARGE_SCRIPTS or n > stray)}
            characters |= counts.keys()
        return cls(frozenset(scripts), frozenset(characters))

    def spells(self, text: str) -> bool:
        return all(c in self.characters or (s := script_of(c)) is None or s in self.scripts for c in text)


EVERY_SCRIPT = Alphabet(frozenset([*SCRIPTS, OTHER]))


def lost_scripts(characters: Iterable[str]) -> list[str]:
    found = set(map(script_of, characters))
    names = [script_name(script) for script in SCRIPTS if script in found]
    return [*names, say("rarer ones")] if OTHER in found else names
