"""What a design means for its model, and report.md."""

from collections.abc import Sequence

from ..text.messages import ENGLISH, Language, catalog_text, listed, say, sentences, translate
from ..text.tables import markdown_text, to_markdown
from .bases import DesignBase
from .building import BuiltDesign, Row
from .designs import DesignPlan
from .weights.rows import row_count

SHOWN = ("corpus", "role", "tokens_before", "tokens_after", "change", "cut_as_before")
ROLES = {"held out": say("held out"), "test": say("test"), "check": say("check")}
NEEDS_TRAINING = say(
    "The model needs further training to use the new tokens, and fewer tokens don't show a better model."
)
_TITLES = {
    "extend": lambda name: say("A tokenizer extended from {base}", base=name),
    "prune": lambda name: say("A tokenizer pruned from {base}", base=name),
    "train": lambda name: say("A tokenizer trained afresh like {base}", base=name),
    "convert": lambda name: say("A tokenizer converted from {base}", base=name),
}


def consequences(base: DesignBase, built: BuiltDesign) -> list[str]:
    """Say what the model can do with the result."""
    said: list[str] = []
    if built.plan.action in ("extend", "train"):
        said.append(NEEDS_TRAINING)
    elif built.plan.action == "prune":
        said.append(
            say(
                "A document that is cut exactly as before gives the same output, with no training. A model "
                "that writes text can no longer write the dropped tokens."
            )
        )
    if base.weights and built.row_plan:
        said.append(planned_size(base, built.plan))
        if base.weights.left_out:
            said.append(
                say("Not carried over from the base: {files}.", files=listed(base.weights.left_out, 12))
            )
    elif built.plan.action != "convert":
        said.append(
            say("The base's weights don't fit these files until its rows are set as token_map.jsonl says.")
        )
    return said


def planned_size(base: DesignBase, plan: DesignPlan) -> str:
    """Say how large the model is and will be. Nothing, where no weights are written."""
    if not (weights := base.weights) or plan.action not in ("extend", "prune"):
        return ""
    is_pruned, ids = plan.action == "prune", max(base.draft.pieces) + 1
    ids = min(plan.number, ids) if is_pruned else ids if plan.keep_size else ids + plan.number
    rows = row_count(base.draft, ids, weights.rows, weights.named_ids, renumbers=is_pruned)
    return say(
        "The model goes from {before:,.1f} MB to {after:,.1f} MB.",
        before=weights.size() / 1e6,
        after=weights.size(rows) / 1e6,
    )


def with_roles(rows: Sequence[Row]) -> list[Row]:
    return [row | {"role": ROLES[row["role"]]} for row in rows]


def report_md(base: DesignBase, built: BuiltDesign, language: Language = ENGLISH) -> bytes:
    def text(*parts: str | None) -> str:
        return markdown_text(translate(sentences(*parts), language))

    summary = text(
        say(
            "It has {size:,} tokens, where {base} has {before:,}. Its embedding needs {rows:,} rows.",
            size=built.size,
            base=base.name,
            before=len(base.draft.vocab),
            rows=built.embedding_rows,
        ),
        say("Tokenloupe checked the ids with {libraries}.", libraries=listed(built.libraries)),
        say("It was learned from {size:,} bytes of text.", size=built.training_bytes)
        if built.training_bytes
        else None,
    )
    blocks = [
        f"# {text(_TITLES[built.plan.action](base.name))}",
        summary,
        to_markdown(with_roles(built.rows), SHOWN, language=language).rstrip(),
        "\n".join(f"- {text(note)}" for note in [*consequences(base, built), *built.warnings]),
    ]
    if built.probe_hashes:
        old, new = built.probe_hashes
        blocks += [
            "## llama.cpp",
            text(
                say(
                    "Its converter knows a split pattern by a hash of ids, and these ids have moved. The "
                    "pattern is the base's. Say so once, in your copy of llama.cpp, and then convert as "
                    "usual:"
                )
            ),
            f"```sh\ngrep -rl {old} --include='*.py' . | xargs perl -pi -e \\\n"
            f'  \'s/(chkhsh == "{old}")/$1 or chkhsh == "{new}"/\'\n```',
        ]
    blocks += [f"## {text(say('Licence'))}", text(*_licence(base))]
    return ("\n\n".join(filter(None, blocks)) + "\n").encode(errors="backslashreplace")


def _licence(base: DesignBase) -> list[str | None]:
    files, entry = base.files, base.files.entry
    whose = say("{name} by {maker}", name=catalog_text(entry.name), maker=entry.maker) if entry else base.name
    origin = files.source or (entry and entry.package)
    return [
        say(
            "These files derive from {base}, and its licence applies to them. Read it before you share them.",
            base=whose,
        ),
        say("The base came from {origin} (sha256 {hash}).", origin=origin, hash=files.blueprint.sha256)
        if origin
        else None,
    ]
