"""The errors that a user can act on."""


class TokenloupeError(Exception):
    """A mistake or a fault, with a message that names the cause and the way out."""

    @property
    def message(self) -> "Message":
        """The text, with the option that mends the fault where it was raised with one."""
        return self.args[0] if isinstance(self.args[0], Message) else Message(str(self))


class Cancelled(Exception):
    """Raised by a progress callback to stop the work that called it."""


class Message(str):
    """An error's or a note's text: a fact, then advice that names a command-line option.

    A page has a box where the command has a flag, so it shows `fact` and its own advice for `option`.
    """

    fact: str
    advice: str
    option: str | None

    def __new__(cls, fact: str, advice: str = "", option: str | None = None) -> "Message":
        message = super().__new__(cls, f"{fact} {advice}" if advice else fact)
        message.fact, message.advice, message.option = fact, advice, option
        return message


def prefixed(where: str, text: str) -> Message:
    """Put a name or a place before a text, which keeps the option that it names."""
    said = text if isinstance(text, Message) else Message(text)
    return Message(f"{where}: {said.fact}", said.advice, said.option)
