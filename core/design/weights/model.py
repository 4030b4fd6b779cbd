"""A model's files, and which of its tensors have a row for each token."""

import json
import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import partial
from pathlib import Path

from ...errors import TokenloupeError
from ...progress import Progress
from ...text.messages import advise, listed, say, sentences
from ..draft import Draft, Json
from ..outputs import MODEL_CONFIG, TOKENIZER_FILES, Files, as_json
from ..repository import Repository
from . import configs
from .rows import RowPlan
from .tensors import FLOATS, Shard, Tensor

SINGLE, INDEX = "model.safetensors", "model.safetensors.index.json"
WITH_IDS = (MODEL_CONFIG, "generation_config.json", "processor_config.json")
MAX_PADDING = 4096  # Rows beyond the tokens, in a vocabulary that is rounded up.
PICKLED = ("*.bin", "*.pt", "*.pth", "*.ckpt", "*.pkl")
CARRIED = ("*.json", "*.py", "*.yaml", "*.yml", "*.md", "*.jinja", "licen[cs]e*", "notice*")
STALE = (*TOKENIZER_FILES, "*.index.json", "params.json", "trainer_state.json")
_INPUT = re.compile(
    r"(^|\.)(embed_tokens\w*|embed_in|(word|tok|token)_embeddings?|embeddings?|wte|shared)\.weight$"
)
_OUTPUT = re.compile(
    r"(^|\.)(\w*lm_head(\.decoder)?|(shared_)?head|embed_out|output(_layer|_projection)?|proj_out"
    r"|vocab_projector|predictions(\.decoder)?|decoder)\.(weight|bias)$|^final_logits_bias$"
)
_IN_A_LAYER = re.compile(r"\.\d+\.|pos")
_QUANTIZED = re.compile(r"\.(qweight|qzeros|scales|weight_scale\w*|weight_packed|absmax|SCB)$")


@dataclass(frozen=True)
class ModelWeights:
    name: str
    shards: Mapping[str, Shard]
    configs: Mapping[str, Json]  # The files that may name ids or the vocabulary's size.
    others: Mapping[str, Path]  # Copied as they are.
    left_out: list[str]
    rows: int
    fitting: range  # The sizes that a vocabulary of this tokenizer may have.
    axes: Mapping[str, int]  # The vocabulary's axis in each tensor that has one.

    @property
    def named_ids(self) -> set[int]:
        ids = [configs.named_ids(config, self.fitting) for config in self.configs.values()]
        return {token_id for some in ids for token_id in some if 0 <= token_id < self.rows}

    @property
    def has_timestamps(self) -> bool:
        return any("no_timestamps_token_id" in config for config in self.configs.values())

    @property
    def paths(self) -> dict[str, Path]:
        """The files that `write` makes, each with the one that it is made from."""
        return {name: shard.path for name, shard in self.shards.items()} | dict(self.others)

    def size(self, rows: int | None = None) -> int:
        """The bytes of the tensors, as they are or with so many rows."""
        return sum(self._resize(tensor, rows).size for s in self.shards.values() for tensor in s.tensors)

    def config_files(self, plan: RowPlan) -> Files:
        def move(token_id: int) -> int:
            return plan.moved.get(token_id, token_id)

        sizes = {self.rows: plan.rows}
        if (stated := self.configs[MODEL_CONFIG].get("vocab_size", self.rows)) in self.fitting:
            sizes[stated] = plan.rows  # It is below the rows where the config has an embedding_size too.
        files = {
            name: configs.move_ids(each, self.fitting, move, sizes) for name, each in self.configs.items()
        }
        if INDEX in files:
            tensors = [t for name, shard in self.shards.items() if "/" not in name for t in shard.tensors]
            size = sum(self._resize(tensor, plan.rows).size for tensor in tensors)
            files[INDEX] = {"metadata": {"total_size": size}, "weight_map": self.configs[INDEX]["weight_map"]}
        return {name: as_json(config) for name, config in files.items()}

    def write(self, plan: RowPlan, folder: Path, progress: Progress) -> None:
        total, done = self.size(plan.rows), 0

        def wrote(count: int) -> None:
            nonlocal done
            done += count
            progress(say("Writing the weights"), done, total)

        for name, path in self.paths.items():
            (folder / name).parent.mkdir(exist_ok=True)
            if name in self.others:
                shutil.copyfile(path, folder / name)
                continue
            rewrites = {
                tensor.name: (self._resize(tensor, plan.rows), partial(plan.apply, self.axes[tensor.name]))
                for tensor in self.shards[name].tensors
                if tensor.name in self.axes
            }
            self.shards[name].write(folder / name, rewrites, wrote)

    def _resize(self, tensor: Tensor, rows: int | None) -> Tensor:
        return tensor.with_axis(self.axes[tensor.name], rows) if rows and tensor.name in self.axes else tensor


def open_weights(repository: Repository, draft: Draft, progress: Progress) -> ModelWeights:
    """Find all that must be written, or refuse. What the configs rule out is refused before any download."""
    name, names = repository.name, _files_of_model(repository)
    if MODEL_CONFIG not in names:
        raise _refusal(say("{model} has no config.json, so it is no model of transformers.", model=name))
    stated = {
        file: _object(repository, file)
        for file in names
        if file == INDEX or file.rpartition("/")[2] in WITH_IDS
    }
    config = stated[MODEL_CONFIG] = configs.with_defaults(stated[MODEL_CONFIG])
    if config.get("quantization_config") or config.get("quantization"):
        raise _quantized_error(name)
    if SINGLE in names:
        stated.pop(INDEX, None)
    shard_names = _shard_names(repository, names, stated.get(INDEX))
    carried = [n for n in names if _matches(n, CARRIED) and not _matches(n, STALE) and n not in stated]
    paths = repository.paths([*shard_names, *carried], progress)
    shards = {file: Shard.open(paths.pop(file), file) for file in shard_names}
    tensors = [tensor for shard in shards.values() for tensor in shard.tensors]
    if any(
        _QUANTIZED.search(t.name) or (t.name.endswith("weight") and t.dtype not in FLOATS) for t in tensors
    ):
        raise _quantized_error(name)

    learned = max(token_id for piece, token_id in draft.vocab.items() if piece not in draft.added) + 1
    fitting = range(learned, max(draft.pieces) + 2 + MAX_PADDING)
    rows = _rows(name, config, tensors, fitting)
    axes = {t.name: axis for t in tensors if (axis := _vocabulary_axis(t, rows, config, fitting)) is not None}
    taken = {*shards, *stated, *carried}
    left = {n.partition("/")[0] for n in repository.sizes if not _matches(n, TOKENIZER_FILES)}
    left -= {n.partition("/")[0] for n in taken}
    left_out = sorted(n for n in left if not _matches(n, (".*", *STALE)))
    return ModelWeights(name, shards, stated, paths, left_out, rows, fitting, axes)


def _files_of_model(repository: Repository) -> list[str]:
    """List the files at the top, and those in the folders of sentence-transformers' modules."""
    modules = repository.json("modules.json") if "modules.json" in repository.sizes else []
    folders = {"", *(module.get("path") for module in modules if isinstance(module, dict))}
    return sorted(name for name in repository.sizes if name.rpartition("/")[0] in folders)


def _object(repository: Repository, name: str) -> Json:
    if not isinstance(content := repository.json(name), dict):
        raise _refusal(say("{file} of {model} holds no settings.", file=name, model=repository.name))
    return content


def _shard_names(repository: Repository, names: list[str], index: Json | None) -> list[str]:
    shards = sorted(set(map(str, dict(index.get("weight_map") or {}).values()))) if index else []
    shards += [name for name in names if name.rpartition("/")[2] == SINGLE]
    if missing := [name for name in shards if name not in names]:
        raise _refusal(say("{model} lacks {files}.", model=repository.name, files=listed(missing, 3)))
    converted = {name.rpartition("/")[0] for name in shards}
    if pickled := [n for n in names if _matches(n, PICKLED) and n.rpartition("/")[0] not in converted]:
        fact = say(
            "{file} of {model} is pickled, and opening it could run code.",
            file=pickled[0],
            model=repository.name,
        )
        raise _refusal(fact, say("Save the model as safetensors first."))
    if "" not in converted:
        raise _refusal(say("{model} has no model.safetensors.", model=repository.name))
    return shards


def _rows(name: str, config: Json, tensors: list[Tensor], fitting: range) -> int:
    stated = {
        value for key, value in configs.numbers(config) if "vocab_size" in key or key == "embedding_size"
    }
    found = {
        length for tensor in tensors for length in tensor.shape if length in stated and length in fitting
    }
    if embedded := found & {tensor.shape[0] for tensor in tensors if _INPUT.search(tensor.name)}:
        found = embedded
    if len(found) > 1:
        sizes = listed([say("{number:,}", number=size) for size in sorted(found)])
        raise _refusal(
            say("{model} is ambiguous: it has vocabularies of {sizes} rows.", model=name, sizes=sizes)
        )
    if not found:
        raise _refusal(
            say(
                "No tensor of {model} has both the config's vocab_size and a row for each of the tokenizer's "
                "{tokens:,} tokens.",
                model=name,
                tokens=fitting.start,
            )
        )
    return found.pop()


def _vocabulary_axis(tensor: Tensor, rows: int, config: Json, fitting: range) -> int | None:
    """Find a tensor's vocabulary axis, by its name or by a length that nothing else explains."""
    is_input, is_output = _INPUT.search(tensor.name), _OUTPUT.search(tensor.name)
    is_in_a_layer = _IN_A_LAYER.search(f".{tensor.name}")
    places = [axis for axis, length in enumerate(tensor.shape) if length == rows]
    others = {
        value for key, value in configs.numbers(config) if not (configs.is_size(key) or configs.is_id(key))
    }
    if not places:
        length = tensor.shape[0] if tensor.shape else 0
        is_named = is_input or (is_output and not is_in_a_layer)
        is_unclear = bool(is_named) and length in fitting and length not in others
    else:
        is_guess = not (is_input or is_output) and (rows in others or is_in_a_layer)
        is_unclear = len(places) > 1 or bool(is_guess) or tensor.dtype not in FLOATS
    if is_unclear:
        raise _refusal(
            say(
                "The tensor {tensor} is ambiguous: its shape is {shape}, and the vocabulary has {rows:,} "
                "rows. Rewriting the wrong axis would break the model.",
                tensor=tensor.name,
                shape=json.dumps(tensor.shape),
                rows=rows,
            )
        )
    return places[0] if places else None


def _matches(name: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatch(name.rpartition("/")[2].lower(), pattern) for pattern in patterns)


def _quantized_error(name: str) -> TokenloupeError:
    fact = say("{model} is quantized, so its rows can't be mixed.", model=name)
    return _refusal(fact, say("Start from the full model, and quantize the result."))


def _refusal(fact: str, advice: str | None = None) -> TokenloupeError:
    alone = say("Without --weights, only the tokenizer is written.")
    return TokenloupeError(advise(sentences(fact, advice), alone, "--weights"))
