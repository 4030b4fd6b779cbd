"""What is in each vocabulary."""

from core.text.messages import say
from ui.shell import page, session
from ui.shell.language import tr
from ui.url import widgets
from ui.vocab import audit, chips, choices, costs, families, makeup, search, stats, token

page.setup(
    say("Vocab Explorer"), say("What is in each vocabulary? Search them all, look into one, and audit it.")
)
chips.install()
choices.keep_consistent()

views = {
    "stats": (tr("Statistics"), stats.show),
    "search": (tr("Search"), search.show),
    "token": (tr("Token"), token.show),
    "audit": (tr("Audit"), audit.show),
    "makeup": (tr("Make-up"), makeup.show),
    "families": (tr("Families"), families.show),
    "characters": (tr("Character cost"), costs.show),
}
view = widgets.view({id_: title for id_, (title, _) in views.items()})
with page.guard():
    snapshot = session.snapshot()
    page.problems(snapshot.problems)
    views[view][1](snapshot)
