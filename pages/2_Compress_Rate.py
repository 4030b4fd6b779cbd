"""Which tokenizer needs the fewest tokens for your text."""

from core.errors import TokenloupeError
from ui import links, page, session
from ui.compress import budget, controls, evidence, heatmap, languages, leaderboard, size, wording, your_mix

VIEWS = {
    "leaderboard": ("Leaderboard", leaderboard),
    "mix": ("Your mix", your_mix),
    "heatmap": ("Heatmap", heatmap),
    "languages": ("Languages", languages),
    "size": ("Size", size),
    "budget": ("Budget", budget),
    "evidence": ("Evidence", evidence),
}

page.setup(
    "Compress Rate",
    f"Which tokenizer needs the fewest tokens for your text? {wording.COST_NOT_QUALITY}",
    keys=["view", *controls.KEYS, *(key for _, view in VIEWS.values() for key in view.KEYS)],
)
chosen = links.view({id_: title for id_, (title, _) in VIEWS.items()})
with page.guard():
    snapshot = session.snapshot()
    page.problems(snapshot.problems)
    if snapshot.compression.empty:
        raise TokenloupeError("Nothing has been measured yet. Run “tokenloupe build”, or open Your Data.")
    VIEWS[chosen][1].show(snapshot)
