"""Build the files, and take them: as a zip, as a saved tokenizer, or as a whole model."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import cast

import streamlit as st

from core.design import building, outputs, report
from core.design.building import BuiltDesign
from core.design.designs import MAX_NUMBER, Action, DesignPlan
from core.design.folder import OutputFolder
from core.design.study import Study
from core.errors import TokenloupeError
from core.jobs import designing
from core.jobs.job import Job
from core.jobs.workers import Work
from core.saved.conflicts import check_name
from core.text import markup
from core.text.messages import Language, listed, say, sentences

from ..parts import managing, tables
from ..shell import language, notices, page, session
from ..shell.language import tr
from ..url import links, widgets
from . import decision, pruning
from .work import DesignStage

WAYS = {
    "extend": (say("Extend"), say("Every old id keeps its meaning, and no text gets longer.")),
    "swap": (
        say("Extend, same size"),
        say("The tokens that your text needs least give their ids to the new ones. Some texts get longer."),
    ),
    "prune": (say("Prune"), say("Drops the tokens that your text needs least, and renumbers the rest.")),
    "train": (say("Start again"), say("A new vocabulary, with the base's rules and special tokens.")),
    "convert": (say("Convert"), say("The base as it is, as a Hugging Face folder.")),
}


def show(study: Study, earlier: DesignStage, add: int, sentence: str | None) -> None:
    st.subheader(tr("Take the files"), anchor=False)
    with page.row():
        ways = {way: label for way, (label, _) in WAYS.items()}
        advised = "train" if study.advice.choice == "start again" else "extend" if add else "prune"
        way = widgets.segmented(tr("What to build"), "make", ways, advised, wrap=True)
        plan = _plan(way, study, add)
        refusal = study.refusals.get(plan.action)
        stage = DesignStage("files", (study, plan), earlier.text)
        work = partial(building.build, study.base, study.material, plan)
        stage.button(tr("Build and check"), lambda: work, disabled=bool(refusal), type="primary")
    if refusal:
        notices.info(stage.restore_names(refusal), "block")
        return
    notices.caption(WAYS[way][1])
    if size := report.planned_size(study.base, plan):
        st.markdown(f"**{notices.plain(size)}**")
    if why := study.refusals.get("weights"):
        notices.warning(tr("Only the tokenizer can be written. {why}", why=why))
    if built := stage.result():
        stem = tables.file_stem(f"{Path(study.base.name).name}-{way}-{built.size}")
        _result(study, built, stage, stem, sentence)
    if way == "prune":
        pruning.show(study, plan.number)


def _plan(way: str, study: Study, add: int) -> DesignPlan:
    def number(label: str, key: str, default: int) -> int:
        return widgets.number(label, key, max(default, 1), 1, MAX_NUMBER, step=1000, width=170)

    if way == "prune":
        return DesignPlan("prune", number(tr("Size"), "size", pruning.suggested_size(study)))
    if way == "train":
        return DesignPlan("train", number(tr("Size"), "fresh", study.fresh.size if study.fresh else 8000))
    if way in ("extend", "swap"):
        return DesignPlan("extend", number(tr("New tokens"), "new", add), keep_size=way == "swap")
    return DesignPlan(cast(Action, way))


def _result(study: Study, built: BuiltDesign, stage: DesignStage, stem: str, sentence: str | None) -> None:
    notices.success(_headline(built), "verified")
    decision.changes(built.rows, "design-report")
    notices.caption(sentences(*map(stage.restore_names, report.consequences(study.base, built))))
    for warning in built.warnings:
        notices.warning(stage.restore_names(warning))
    files = partial(_with_report, study, built, stage, language.current())
    st.download_button(
        tr("Download the zip"),
        lambda: outputs.to_zip(files()),
        f"{stem}.zip",
        "application/zip",
        on_click="ignore",
        type="primary",
        help=tr("The tokenizer and its report, without weights."),
    )
    if built.row_plan and not session.is_shared():
        with page.guard():
            _write_model(study, built, stage, stem, files())
    with page.guard():
        _save(study, built, stage, stem, sentence)


def _headline(built: BuiltDesign) -> str:
    fields = {"number": built.plan.number, "size": built.size, "libraries": listed(built.libraries)}
    match built.plan:
        case DesignPlan(keep_size=True):
            return tr("Replaced {number:,} of its {size:,} tokens, checked with {libraries}.", **fields)
        case DesignPlan("extend"):
            return tr("Extended by {number:,}: {size:,} tokens, checked with {libraries}.", **fields)
        case DesignPlan("prune"):
            return tr("Pruned to {size:,} tokens, checked with {libraries}.", **fields)
        case DesignPlan("train"):
            return tr("Trained afresh: {size:,} tokens, checked with {libraries}.", **fields)
    return tr("Converted: {size:,} tokens, checked with {libraries}.", **fields)


def _with_report(study: Study, built: BuiltDesign, stage: DesignStage, visit: Language) -> outputs.Files:
    if stage.text:
        built = replace(built, warnings=list(map(stage.text.restore_names, built.warnings)))
    return built.files | {outputs.REPORT: report.report_md(study.base, built, visit)}


def _write_model(
    study: Study, built: BuiltDesign, earlier: DesignStage, stem: str, files: outputs.Files
) -> None:
    with page.row():
        typed = st.text_input(tr("A new folder for the model"), str(Path.home() / stem), width=420).strip()
        stage, path = DesignStage("model", (earlier.job, typed)), Path(typed).expanduser().absolute()

        def work() -> Work:
            folder = building.for_model(OutputFolder(path), study.base)
            return partial(building.write, files, study.base.weights, built.row_plan, folder)

        stage.button(tr("Write the model"), work, disabled=not typed)
    if stage.job and stage.job.cancelled:
        OutputFolder(path, replace=True).prepare()  # The worker was ended before it could clear up.
    if stage.result() is not None:
        notices.success(tr("The model is in {folder}.", folder=str(path)), "folder")


def _save(study: Study, built: BuiltDesign, earlier: DesignStage, stem: str, sentence: str | None) -> None:
    page.lock_notice()
    with page.row():
        name = st.text_input(tr("Name on the other pages"), stem, width=420).strip()
        stage = DesignStage("save", (earlier.job, name))
        stage.button(tr("Save"), partial(_save_job, name, built))
    if stage.result() and name in session.resolver().saved_names():
        if study.base.repository or study.base.files.is_from_path:  # A link can't name a folder or a Hub id.
            links.page_link("Compare", tr("Saved. Try it in Compare"), t=[name], text=sentence)
        else:
            label = markup.markdown(tr("Saved. Compare it with {base}", base=study.base.name))
            links.page_link("Compare", label, t=[study.base.name, name], text=sentence)


def _save_job(name: str, built: BuiltDesign) -> Job:
    check_name(name, "tokenizer")
    if name in (taken := session.resolver().saved_names()):
        raise TokenloupeError(
            say("A tokenizer is already saved as {name!r}. Choose another name.", name=name)
        )
    managing.check_room(name, taken)
    return designing.save_job(name, built)
