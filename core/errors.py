"""The errors that a user can act on."""


class TokenloupeError(Exception):
    """A mistake or a fault, with a message that names the cause and the way out."""


class Cancelled(Exception):
    """Raised by a progress callback to stop the work that called it."""
