"""How long work reports on itself."""

from collections.abc import Callable

# Called with the work done and the work in all. It may raise `Cancelled` to stop the work.
Progress = Callable[[int, int], None]


def silent(done: int, total: int) -> None:
    """The progress of work that nobody watches."""
