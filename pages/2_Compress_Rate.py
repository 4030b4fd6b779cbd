"""Which tokenizer needs the fewest tokens for your text."""

from core.errors import TokenloupeError
from core.text.messages import say, sentences
from ui.compress import budget, evidence, heatmap, languages, leaderboard, size, your_mix
from ui.parts.ranking import wording
from ui.shell import page, session
from ui.shell.language import tr
from ui.url import widgets

VIEWS = {
    "leaderboard": (say("Leaderboard"), leaderboard),
    "mix": (say("Your mix"), your_mix),
    "languages": (say("Languages"), languages),
    "budget": (say("Budget"), budget),
    "heatmap": (say("Heatmap"), heatmap),
    "size": (say("Size"), size),
    "evidence": (say("Evidence"), evidence),
}

lead = sentences(say("Which tokenizer needs the fewest tokens for your text?"), wording.COST_NOT_QUALITY)
page.setup(say("Compress Rate"), lead)
chosen = widgets.view(
    {id_: title for id_, (title, _) in VIEWS.items()},
    groups={tr("Look closer"): ["heatmap", "size", "evidence"]},
)
with page.guard():
    snapshot = session.snapshot()
    page.problems(snapshot.problems)
    if snapshot.compression.empty:
        raise TokenloupeError(
            say("Nothing has been measured yet. Run “tokenloupe build”, or open Your Data.")
        )
    VIEWS[chosen][1].show(snapshot)
