"""Sentences for users, which a page can show in another language.

A `Message` is English text that remembers how it was written, also after a trip to another process.
Write each as a whole sentence with named fields, and with a literal template, so that Babel extracts it:

>>> say("{name} has {tokens:,} tokens.", name="gpt2", tokens=50257)
'gpt2 has 50,257 tokens.'
>>> say_count("{count:,} line of {files}.", "{count:,} lines of {files}.", 2, files=listed(["a", "b", "c"]))
'2 lines of a, b and c.'

A field may be another message. `+`, f-strings and `str.join` give plain text, which stays English.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from gettext import NullTranslations
from numbers import Real
from string import Formatter
from typing import Any, NamedTuple, Self


class Language(NamedTuple):
    locale: str
    translations: NullTranslations


ENGLISH = Language("en_GB", NullTranslations())


class Message(str):
    _recipe: tuple[Any, ...]
    _advice: tuple[str, str, str] | None = None  # The fact, the advice and the option that it names.
    _is_omission = False

    def __new__(cls, write: Callable[..., str], *arguments: Any) -> Self:
        message = super().__new__(cls, write(ENGLISH, *arguments))
        message._recipe = (write, *arguments)
        return message

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._recipe, vars(self)


def say(template: str, /, **fields: Any) -> Message:
    return Message(_write_template, template, _portable(fields))


def say_count(one: str, many: str, count: int, /, **fields: Any) -> Message:
    """Say `one` or `many`, by the language's rule for `count`, which is a field too."""
    return Message(_write_plural, one, many, _portable(fields) | {"count": count})


def catalog_text(text: str) -> Message:
    """Say a name or a note from the files in data/, which is extracted from there."""
    return Message(_write_template, text.replace("{", "{{").replace("}", "}}"), {})


def listed(items: Iterable[str], limit: int | None = None, *, either: bool = False) -> Message:
    """Write "a, b and c", past a limit "a, b and 4 more", or with `either` "a, b or c"."""
    shown = list(items)
    if limit is not None and len(shown) > limit + 1:
        shown[limit:] = [say("{count:,} more", count=len(shown) - limit)]
    return Message(_write_list, shown, "or" if either else "standard")


def sentences(*parts: str | None) -> Message:
    """Put whole sentences one after another. Empty ones are left out."""
    return Message(_write_sentences, [part for part in parts if part])


def advise(fact: str, advice: str, option: str) -> Message:
    """Follow a fact with advice that names a command-line option.

    A page has a box where the command has a flag, so it shows `fact_of` and its own advice for `option_of`.
    """
    message = sentences(fact, advice)
    message._advice = fact, advice, option
    return message


def fact_of(text: str) -> str:
    return text._advice[0] if isinstance(text, Message) and text._advice else text


def option_of(text: str) -> str | None:
    return text._advice[2] if isinstance(text, Message) and text._advice else None


def omission(message: Message) -> Message:
    """Mark a note as saying that some of the input is in no figure. Python's functions warn of those."""
    message._is_omission = True
    return message


def is_omission(text: str) -> bool:
    return isinstance(text, Message) and text._is_omission


def prefix(subject: str, text: str) -> Message:
    """Put a name or a place before a text, which keeps its advice and its mark."""
    message = say("{subject}: {text}", subject=subject, text=fact_of(text))
    if isinstance(text, Message) and text._advice:
        message = advise(message, *text._advice[1:])
    return omission(message) if is_omission(text) else message


def reword(text: str, change: Callable[[str], str]) -> str:
    """Change the names and other plain text that a message holds, and keep it translatable."""

    def within(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(within, value))
        return reword(value, change) if isinstance(value, str) else value

    if not isinstance(text, Message):
        return change(text)
    write, *arguments = text._recipe
    if isinstance(arguments[0], list):
        arguments[0] = within(arguments[0])
    else:
        arguments[-1] = {name: within(value) for name, value in arguments[-1].items()}
    message = Message(write, *arguments)
    message._is_omission = text._is_omission
    if text._advice:
        message._advice = reword(text._advice[0], change), *text._advice[1:]
    return message


def templates_of(text: str) -> tuple[str, ...]:
    """List the templates of a message and of those inside it. Messages of one kind have the same."""
    if not isinstance(text, Message):
        return ()
    _, first, *others = text._recipe
    own, inner = ((), first) if isinstance(first, list) else ((first,), others[-1].values())
    return (*own, *(template for part in inner for template in templates_of(part)))


def translate(text: str, language: Language) -> str:
    """Write a message in a language. Any other text, such as a user's, is returned as it is."""
    if not isinstance(text, Message) or language is ENGLISH:
        return text
    write, *arguments = text._recipe
    return write(language, *arguments)


@cache
def separators(locale: str) -> dict[int, str]:
    """A table for `str.translate`, from the comma and the point in an English number to a locale's own."""
    from babel import numbers

    return str.maketrans({",": numbers.get_group_symbol(locale), ".": numbers.get_decimal_symbol(locale)})


def _portable(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Replace each exception by its text, since not all of them can be sent to another process."""
    return {
        name: getattr(value, "message", str(value)) if isinstance(value, BaseException) else value
        for name, value in fields.items()
    }


def _write_template(language: Language, template: str, fields: Mapping[str, Any]) -> str:
    return _fill(language, language.translations.gettext(template), fields)


def _write_plural(language: Language, one: str, many: str, fields: Mapping[str, Any]) -> str:
    return _fill(language, language.translations.ngettext(one, many, fields["count"]), fields)


def _write_list(language: Language, items: list[str], style: Any) -> str:
    if len(items) < 2:  # Loading Babel would slow the start of most commands.
        return "".join(translate(item, language) for item in items)
    from babel.lists import format_list

    return format_list([translate(item, language) for item in items], style, language.locale)


def _write_sentences(language: Language, parts: list[str]) -> str:
    text, *others = [translate(part, language) for part in parts] or [""]
    for other in others:
        text = translate(say("{sentence} {next_sentence}", sentence=text, next_sentence=other), language)
    return text


def _fill(language: Language, template: str, fields: Mapping[str, Any]) -> str:
    if language is ENGLISH:
        return template.format_map(fields)
    return _LocalFormatter(language).fill(template, fields)


class _LocalFormatter(Formatter):
    """Fills fields with translated messages, and with numbers in the language's own separators."""

    def __init__(self, language: Language) -> None:
        self._language = language

    def fill(self, template: str, fields: Mapping[str, Any]) -> str:
        """Fill a template. A full-width bracket has its own space, so the template's after one goes."""
        text = ""
        for literal, name, spec, conversion in self.parse(template):
            text += literal.removeprefix(" ") if text.endswith("）") else literal
            if name:
                text += self.format_field(self.convert_field(fields[name], conversion), spec or "")
        return text

    def format_field(self, value: Any, format_spec: str) -> str:
        if not isinstance(value, Real):
            return format(translate(value, self._language), format_spec)
        return format(value, format_spec).translate(separators(self._language.locale))
