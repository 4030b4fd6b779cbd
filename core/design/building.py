"""A design carried out: its files, checked, and what it buys on each text."""

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ..analysis import bootstrap
from ..errors import TokenloupeError
from ..formats import Tokenizer
from ..formats.tokenizer_json import JsonTokenizer
from ..measuring.local import Local, measure_with
from ..measuring.sources import from_documents
from ..progress import Progress, silent, step
from ..text.messages import advise, say
from . import checking, llama_cpp, outputs
from .bases import DesignBase
from .designs import Design, DesignPlan, check_plan, make
from .extending import cut_words
from .folder import OutputFolder
from .merging import GAP
from .outputs import Files
from .texts import Material, Trial, encode_each
from .weights.model import ModelWeights
from .weights.rows import RowPlan, plan_rows

Row = dict[str, Any]


@dataclass(frozen=True)
class BuiltDesign:
    plan: DesignPlan
    size: int
    embedding_rows: int
    training_bytes: int
    files: Files  # The tokenizer's.
    rows: list[Row]
    warnings: list[str]
    libraries: list[str]  # Those that loaded the files and gave our ids.
    probe_hashes: tuple[str, str] | None  # The base's and ours, where llama.cpp would no longer know it.
    row_plan: RowPlan | None


def build(
    base: DesignBase,
    material: Material,
    plan: DesignPlan,
    progress: Progress,
    files_that_stay: Callable[[Collection[str]], Files] = lambda names: {},
) -> BuiltDesign:
    """Build and check a design. `files_that_stay` gives the files that will lie beside it, for the check."""
    check_plan(base.draft, base.name, plan, material.alphabet)
    if base.weights and base.weights.has_timestamps and plan.action == "extend" and not plan.keep_size:
        fact = say("{model} reads every id after its last token as a timestamp.", model=base.name)
        raise TokenloupeError(advise(fact, say("Add --keep-size."), "--keep-size"))
    design = make(base.draft, material.words, material.alphabet, plan, step(progress, None, 0, 55, 100))
    progress(say("Checking the files"), 55, 100)
    files, row_plan = outputs.tokenizer_files(design.draft, design.token_map) | base.config_files, None
    model_files = {}
    if base.weights and plan.action in ("extend", "prune"):
        row_plan = _row_plan(base, base.weights, design, material)
        model_files = base.weights.config_files(row_plan)
    new = outputs.load_json(files["tokenizer.json"], say("The new tokenizer"))
    texts = checking.check_texts(base.tokenizer, design.draft, material.texts)
    if not design.keeps_cuts and not isinstance(base.tokenizer, JsonTokenizer):
        checking.check_conversion(base.tokenizer, base.draft, texts)
    checking.check_against_base(base.tokenizer, new, design, texts)
    in_folder = files_that_stay(files) | files | model_files
    libraries = checking.check_files(in_folder, new, design.draft, base.behaviour, texts)
    old_ids = {
        at: base.draft.vocab[piece] for piece, at in design.draft.vocab.items() if piece in base.draft.vocab
    }
    rows, losses = changes(base.tokenizer, new, old_ids, material.texts, step(progress, None, 80, 20, 100))
    before, after = (llama_cpp.probe_hash(each) for each in (base.tokenizer, new))
    return BuiltDesign(
        plan,
        len(design.draft.vocab),
        row_plan.rows if row_plan else max(design.draft.pieces) + 1,
        material.training_bytes,
        files,
        rows,
        [*material.notes, *base.notes, *design.notes, *losses],
        libraries,
        (before, after) if before != after and llama_cpp.is_hashed(design.draft) else None,
        row_plan,
    )


def for_model(folder: OutputFolder, base: DesignBase) -> OutputFolder:
    """Make sure that writing a model there leaves the base's files alone."""
    paths = base.weights.paths if base.weights else {}
    folder = replace(folder, inputs=[*folder.inputs, *paths.values()], for_model=True)
    folder.files_to_move(paths)
    return folder


def write(
    files: Files, weights: ModelWeights | None, plan: RowPlan | None, folder: OutputFolder, progress: Progress
) -> list[str]:
    """Write the files, and the weights if there are any. Returns notes on what was displaced."""
    if not (weights and plan):
        return folder.write(files, progress=progress)
    write_weights = partial(weights.write, plan, progress=progress)
    return folder.write(files | weights.config_files(plan), write_weights, weights.size(plan.rows), progress)


def held_out_lines(material: Material) -> bytes:
    """The documents that the gain is claimed on, as JSON lines that `measure` reads."""
    texts = enumerate(material.own_texts, 1)
    records = ({"text": each, "source": number} for number, text in texts for each in text.documents)
    lines = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    return lines.encode(errors="replace")


def changes(
    before: Tokenizer,
    after: Tokenizer,
    old_ids: Mapping[int, int],
    texts: Sequence[Trial],
    progress: Progress,
) -> tuple[list[Row], list[str]]:
    """Measure both on each text. Returns the rows, and a warning for each count that can't be trusted."""
    rows, warnings = [], list[str]()
    with Local([before, after], "auto") as runner:
        for done, text in enumerate(texts):
            watch = step(progress, say("Testing on {text}", text=text.name), done, 1, len(texts))
            measured = measure_with(runner, from_documents(text.name, text.documents), [before, after], watch)
            row = change_row(text, *(np.array(row["block_tokens"]) for row in measured.rows))
            rows.append(row | {"cut_as_before": same_cuts(before, after, old_ids, text.documents)})
            if len(text.documents) < (few := bootstrap.MIN_DOCUMENTS):
                warnings.append(
                    say("{text} has under {few} documents, so no interval.", text=text.name, few=few)
                )
            warnings += [
                say(
                    "{tokenizer} loses {share:.1%} of {text}, so its count is too low.",
                    tokenizer=tokenizer.name,
                    share=row["lost_share"],
                    text=text.name,
                )
                for tokenizer, row in zip((before, after), measured.report(), strict=True)
                if row["fidelity"] == "loses"
            ]
    return rows, warnings


def same_cuts(
    before: Tokenizer, after: Tokenizer, old_ids: Mapping[int, int], documents: Sequence[str]
) -> float | None:
    """The share of the documents that get the same tokens from both. A blank one proves nothing."""
    documents = [document for document in documents if document.strip()]
    pairs = zip(encode_each(before, documents), encode_each(after, documents), strict=True)
    same = sum(old == list(map(old_ids.get, new)) for old, new in pairs)
    return same / len(documents) if documents else None


def change_row(text: Trial, before: np.ndarray, after: np.ndarray) -> Row:
    """A row of the report, from the tokens in each block of neighbouring documents."""
    old, new = int(before.sum()), int(after.sum())
    low = high = None
    if old and len(text.documents) >= bootstrap.MIN_DOCUMENTS:
        # With the old tokens in place of bytes, the resampled cost is the ratio itself.
        ratios = bootstrap.resampled_costs("design", after[None], before)[0]
        low, high = (bootstrap.interval(ratios) - 1).tolist()
    return {
        "corpus": text.name,
        "tokens_before": old,
        "tokens_after": new,
        "change": new / old - 1 if old else None,
        "change_low": low,
        "change_high": high,
        "role": text.role,
        "documents": len(text.documents),
    }


def _row_plan(base: DesignBase, weights: ModelWeights, design: Design, material: Material) -> RowPlan:
    uses: np.ndarray = np.zeros(max(design.draft.pieces) + 1)
    if design.plan.action == "extend":
        ids, word = cut_words(design.draft, material.words, silent)
        uses = np.bincount(ids[ids != GAP], material.words.count[word[ids != GAP]], len(uses))
    return plan_rows(base.draft, design.draft, design.token_map, uses, weights.rows, weights.named_ids)
