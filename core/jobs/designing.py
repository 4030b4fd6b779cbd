"""`extend`, `prune`, `train` and `convert`: from names to a checked folder and a report."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from .. import catalog
from ..catalog import corpus_files
from ..catalog.tokenizer_files import TokenizerFiles
from ..design import building, outputs, report, stand_ins
from ..design.alphabet import Alphabet
from ..design.bases import DesignBase, open_base
from ..design.building import BuiltDesign
from ..design.designs import DesignPlan, check_plan
from ..design.folder import OutputFolder
from ..design.repository import Repository
from ..design.splitting import WordSplitter
from ..design.texts import Inputs, Mapper, Weighted, gather
from ..errors import TokenloupeError
from ..formats import FileChoices, Settings
from ..measuring import sampling, sources
from ..measuring.cluster import Connection
from ..measuring.weights import split_weight
from ..progress import Progress, silent, step
from ..readers import ReadChoices, ReadOptions
from ..resolve.lookup import NO_SETTINGS, Resolver, from_own_files
from ..saved.conflicts import NameInUse, check_name
from ..text.messages import advise, listed, say, sentences
from .add_tokenizer import AddTokenizerJob
from .counting import ScaleChoices, Sources
from .job import FileName, Job, JobResult, OneTokenizer, SaveChoices, TokenizerName

USUAL_CHECKS = {"flores/eng_Latn": stand_ins.english, "code/python": stand_ins.code}

LearningSources = Annotated[Sources, "What measure takes. SOURCE:WEIGHT gives one a share of the bytes."]
Size = Annotated[int, "The number of tokens, special ones included."]
Weights = Annotated[bool, "Write the whole model. The base must be its folder or Hub id."]


@dataclass(frozen=True, kw_only=True)
class _DesignJob(SaveChoices, ReadChoices, FileChoices, Job):
    output: Annotated[FileName, "The folder to write."]
    check: Annotated[Sources | None, "More text to report on, beside English and code."] = None
    replace: Annotated[
        bool, "Write into a folder that isn't empty, with a backup, and over what --save names."
    ] = False

    def _design(
        self,
        resolver: Resolver,
        progress: Progress,
        base_name: Any,
        plan: DesignPlan,
        open_inputs: Callable[[], Inputs],
        *,
        scheduler: str | None = None,
        weights: bool = False,
        held_out: bool = False,
    ) -> JobResult:
        if not os.fspath(self.output):
            raise TokenloupeError(say("--output is empty. Give it a folder."))
        folder = OutputFolder(Path(self.output).expanduser(), self.replace)
        notes = folder.prepare()
        self._check_save(resolver)
        base = find_base(resolver, base_name, self.settings, with_model=weights)
        check_plan(base.draft, base.name, plan, Alphabet())
        inputs = open_inputs()
        folder = replace(folder, inputs=inputs.paths)
        folder.files_to_move([*outputs.ALWAYS_WRITTEN, *[outputs.HELD_OUT] * held_out])
        if weights:
            base = base.with_weights(step(progress, None, 0, 10, 100))
            folder = building.for_model(folder, base)
        with _mapper(scheduler) as mapper:
            material = gather(WordSplitter.of(base.draft), inputs, step(progress, None, 10, 30, 100), mapper)
        built = building.build(
            base, material, plan, step(progress, None, 40, 50, 100), folder.files_that_stay
        )
        files = built.files | {outputs.REPORT: report.report_md(base, built)}
        files |= {outputs.HELD_OUT: building.held_out_lines(material)} if held_out else {}
        notes += building.write(
            files, base.weights, built.row_plan, folder, step(progress, None, 90, 10, 100)
        )
        wrote = say(
            "Wrote {size:,} tokens to {folder}. Checked with {libraries}.",
            size=built.size,
            folder=os.fspath(self.output),
            libraries=listed(built.libraries),
        )
        caption = say("Tokens before and after, from {base}", base=base.name)
        notes = [*built.warnings, *report.consequences(base, built), *notes, wrote]
        result = JobResult(built.rows, report.SHOWN, caption, notes, product=built)
        if self.save is not None:
            saved = save_job(self.save, built, replace=self.replace).run(resolver, progress)
            result.saved_as = saved.saved_as
            result.notes += [saved.failure.message] if saved.failure else []
        return result

    def _check_save(self, resolver: Resolver) -> None:
        if self.save is not None:
            check_name(self.save, "tokenizer")
            if not self.replace and self.save in resolver.saved_names():
                fact = say("A tokenizer is already saved as {name!r}.", name=self.save)
                raise NameInUse(advise(fact, say("Choose another name, or add --replace."), "replace"))


@dataclass(frozen=True, kw_only=True)
class _LearningJob(ScaleChoices, _DesignJob):
    test: Annotated[Sources | None, "Text to measure the gain on. By default, a tenth is held out."] = None
    held_out: Annotated[bool, "Also write the text that the gain is measured on, as held_out.jsonl."] = False

    def _learn(
        self,
        resolver: Resolver,
        progress: Progress,
        base: Any,
        given: Sources,
        plan: DesignPlan,
        weights: bool,
    ) -> JobResult:
        inputs = partial(self._learning_inputs, given)
        return self._design(
            resolver,
            progress,
            base,
            plan,
            inputs,
            scheduler=self.scheduler,
            weights=weights,
            held_out=self.held_out,
        )

    def _learning_inputs(self, given: Sources) -> Inputs:
        reading = self.read_options()
        if not (specs := list(map(split_weight, sources.as_list(given)))):
            raise TokenloupeError(say("Give at least one source to learn from."))
        names = [os.fspath(spec) for spec, _ in specs if isinstance(spec, str | os.PathLike)]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise TokenloupeError(
                say("{text} is given twice. To give it more weight, write SOURCE:WEIGHT.", text=repeated[0])
            )
        weighted = [each for spec, weight in specs for each in _open_weighted(spec, weight, reading)]
        tests, checks = (sources.open_sources(each, reading) for each in (self.test, self.check))
        with_rows = tests or [source for source, _ in weighted]
        share = None if self.sample is None else sampling.as_share(self.sample)
        return Inputs(weighted, tests, [*usual_checks([*with_rows, *checks]), *checks], share, self.seed)


@dataclass(frozen=True)
class ExtendJob(_LearningJob):
    base: OneTokenizer
    sources: LearningSources
    _: KW_ONLY
    add: Annotated[int, "The number of new tokens."]
    keep_size: Annotated[bool, "Drop as many tokens first, and give their ids to the new ones."] = False
    weights: Weights = False

    def run(self, resolver: Resolver, progress: Progress = silent) -> JobResult:
        plan = DesignPlan("extend", self.add, self.keep_size)
        return self._learn(resolver, progress, self.base, self.sources, plan, self.weights)


@dataclass(frozen=True)
class PruneJob(_LearningJob):
    base: OneTokenizer
    sources: LearningSources
    _: KW_ONLY
    size: Size
    weights: Weights = False

    def run(self, resolver: Resolver, progress: Progress = silent) -> JobResult:
        plan = DesignPlan("prune", self.size)
        return self._learn(resolver, progress, self.base, self.sources, plan, self.weights)


@dataclass(frozen=True)
class TrainJob(_LearningJob):
    sources: LearningSources
    _: KW_ONLY
    like: Annotated[TokenizerName, "The tokenizer whose rules and special tokens stay."]
    size: Size

    def run(self, resolver: Resolver, progress: Progress = silent) -> JobResult:
        return self._learn(resolver, progress, self.like, self.sources, DesignPlan("train", self.size), False)


@dataclass(frozen=True)
class ConvertJob(_DesignJob):
    tokenizer: OneTokenizer

    def run(self, resolver: Resolver, progress: Progress = silent) -> JobResult:
        return self._design(resolver, progress, self.tokenizer, DesignPlan("convert"), self._inputs)

    def _inputs(self) -> Inputs:
        checks = sources.open_sources(self.check, self.read_options())
        return Inputs([], [], [*usual_checks(checks), *checks])


def find_base(
    resolver: Resolver,
    given: Any,
    settings: Settings = NO_SETTINGS,
    *,
    with_model: bool = False,
    is_trusted: bool = True,
) -> DesignBase:
    """Resolve a base. A model that is named by its Hub id gets its own files, which say how it is called."""
    model = resolver.model(given)
    hub = model.hub if model and not resolver.known_only else None
    if model and hub and (with_model or model.vocabulary_only or "/" in given):
        try:
            files = from_own_files(model)
            return open_base(files, files.build(), model, Repository.on_hub(hub))
        except TokenloupeError as error:
            advice = say(
                "A model's own files hold its special tokens and its length limit. Give a folder that has "
                "them, or name {tokenizer} to start from the catalog's tokenizer.",
                tokenizer=model.tokenizer,
            )
            raise TokenloupeError(sentences(error.message, None if with_model else advice)) from error
    resolved = resolver.resolve(given, settings)
    files, repository = resolved.files, None
    if files.is_from_path:
        path = Path(files.name).expanduser()
        if ((place := path if path.is_dir() else path.parent) / outputs.MODEL_CONFIG).is_file():
            repository = Repository.in_folder(files.name, place)
    elif files.revision and not files.entry and files.name not in resolver.saved_names():
        repository = Repository.on_hub(f"{files.name.partition('@')[0]}@{files.revision}")
    return open_base(files, resolved.load(), model, repository, is_trusted=is_trusted)


def save_job(name: str, built: BuiltDesign, *, replace: bool = False) -> AddTokenizerJob:
    """Keep the new tokenizer, and measure it on the catalog's corpora that are on this machine."""
    here = [corpus for corpus in catalog.corpora() if corpus_files.is_here(corpus)]
    return AddTokenizerJob(TokenizerFiles(name, outputs.blueprint(built.files)), here, replace)


def usual_checks(given: Sequence[sources.Source] = ()) -> list[sources.Source]:
    """Open English and code, unless they are given already. Nothing is downloaded for them."""
    return [
        sources.from_catalog(catalog.corpora()[name]) if corpus_files.is_here(name) else stand_in()
        for name, stand_in in USUAL_CHECKS.items()
        if all(source.name != name for source in given)
    ]


def _open_weighted(given: Any, weight: float | None, reading: ReadOptions) -> list[Weighted]:
    """Open a source. A glob that stands for several corpora divides its weight among them by size."""
    opened = sources.open_sources(given, reading)
    size = sum(source.size for source in opened) or 1
    return [Weighted(source, weight and weight * source.size / size) for source in opened]


@contextmanager
def _mapper(scheduler: str | None) -> Iterator[Mapper]:
    if scheduler is None:
        yield map
        return
    with Connection(scheduler) as cluster:
        yield partial(cluster.map, report=lambda: None)
