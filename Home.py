"""What Tokenloupe is, what it has found, and the tokenizers that it knows."""

from ui import home, page, session

page.setup(
    "Tokenloupe",
    "Compare LLM tokenizers. Every number is exact, and no tokenizer can win by throwing text away.",
    keys=home.KEYS,
)
home.tour()
with page.guard():
    snapshot = session.snapshot()
    page.problems(snapshot.problems)
    home.headlines(snapshot)
    home.directory(snapshot)
