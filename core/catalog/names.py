"""From a name as people type it to a model and its tokenizer."""

import difflib
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache

from ..text.messages import Message, say
from .entries import Entry, Model, did_you_mean, read_rows, tokenizers

MAX_NAME_CHARS = 200
# What may stand before the name of a maker's model, besides the maker's own name.
PREFIXES = {
    "OpenAI": ("azure",),
    "Meta": ("meta-llama", "facebook"),
    "Google": ("gemini", "vertex-ai"),
    "Mistral AI": ("mistralai", "mistral"),
    "Alibaba": ("qwen",),
    "DeepSeek": ("deepseek-ai",),
    "Moonshot AI": ("moonshotai", "moonshot"),
    "Zhipu": ("zai-org", "z-ai", "zai", "thudm"),
    "Cohere": ("coherelabs", "cohereforai"),
    "MiniMax": ("minimaxai",),
    "Ai2": ("allenai",),
    "xAI": ("x-ai",),
}
# The sizes of a family share its tokenizer, except that Ollama's qwen is Qwen 1.5, and its R1s are distilled.
OLLAMA_SIZE = r"(?<!^qwen)(?<!r1):[\d.]+[bm]$"
# What hosts and routers add to a model's name, in the order in which it is taken off.
HOST_SPELLINGS = (
    (
        r"^(openrouter|ollama(-chat)?|groq|cerebras|together-ai|fireworks-ai|deepinfra|bedrock(/converse)?)/",
        "",
    ),
    (r"^(arn:aws:bedrock:[^/]*/|accounts/fireworks/models/|@cf/)", ""),
    (r"^(us|us-gov|eu|apac|jp|au|ca|global)\.", ""),  # Bedrock's regions,
    (r"-v?\d:\d(:\d+k)?$|(?<=-chat)-v1$", ""),  # and its versions.
    (r":(free|nitro|floor|online|extended|exacto|latest)$", ""),  # OpenRouter's variants, and Ollama's tag.
    (r"(:.*)-(q\d(-[01k])?(-[sml])?|fp16|bf16|cloud)$", r"\1"),  # Ollama's builds of a size.
    (OLLAMA_SIZE, ""),
    (r"(?<=\d)p(?=\d)", "."),  # Fireworks writes 3.1 as 3p1,
    (r"^llama-v", "llama-"),  # and gives Llama a v.
    (r"(?<=-instruct)-(turbo|lite|maas)$", ""),  # Together and Vertex AI.
    (r"(?<=\db)-(4096|8192|32768)$", ""),  # Groq's windows.
)
# A name such as gpt-4-alpaca is another model, trained on GPT-4's answers.
OTHER_FAMILIES = re.compile(r"-x-|alpaca|vicuna|llama|qwen|mi[sx]tral|gemma|falcon|distill|lora")
UNPUBLISHED = {
    r"((\w+\.)?anthropic[-/.:])?(claude(?![-.]?(v?[12](?!\d)|instant|legacy))|opus|sonnet|haiku)"
    r"(?![a-z])[^/]*": say(
        "Anthropic has not published the tokenizer of Claude 3 and later, so only its API can count for "
        "them. claude-legacy is for Claude 1 and 2, and gives other counts."
    ),
    r"(x-?ai[-/.:])?grok-?([3-9]|code)[^/]*": say(
        "xAI has not published the tokenizer of Grok 3 and later. grok-1 is for Grok-1 only."
    ),
    r"((\w+\.)?amazon[-/.:])?nova-(micro|lite|pro|premier)[^/]*": say(
        "Amazon has not published the tokenizer of its Nova models."
    ),
}


class SharedVocabulary(Message):
    """The note that a model only shares a tokenizer's vocabulary. It stays known by its type."""

    @classmethod
    def of(cls, model: Model) -> "SharedVocabulary":
        note = say(
            "{model} is only known to share the vocabulary of {tokenizer}, which counts its plain text. "
            "Its special tokens, BOS, EOS and chat format may differ.",
            model=model.taken_for or model.name,
            tokenizer=model.tokenizer,
        )
        return cls(*note._recipe)


@cache
def models() -> tuple[Model, ...]:
    """List every name: ids, then today's models, then tokenizer-arena's, then Hub ids, then aliases."""
    entries = tokenizers().values()
    rows = [model for model in _rows() if not model.name.endswith("*")]
    hubs = {_key(model.name): model.hub for model in rows if not model.vocabulary_only}
    ids = [Model(entry.id, entry.id, hubs.get(_key(entry.id), ""), chat=entry.chat) for entry in entries]
    named = [*rows, *(model for entry in entries for model in entry.models)]
    repositories = [replace(model, name=model.hub) for model in named if model.hub]
    sources = [Model(entry.hub, entry.id, entry.hub) for entry in entries if entry.hub]
    first: dict[str, Model] = {}
    for model in (*ids, *named, *repositories, *sources):
        first.setdefault(_key(model.name), model)
    for alias in read_rows("aliases.csv"):
        taken_for = alias["model"] if alias["kind"] == "moving" else ""
        model = replace(first[_key(alias["model"])], name=alias["name"], taken_for=taken_for)
        key = model.name if ":" in model.name else _key(model.name)
        first.setdefault(key, replace(model, chat=alias["chat"] or model.chat))
    return tuple(first.values())


def find_model(name: str) -> Model | None:
    """Find a model by any spelling of its name. A listed name wins over every rule.

    >>> [find_model(name).tokenizer for name in ("GPT 4o", "meta.llama3-1-8b-instruct-v1:0", "通义千问3")]
    ['o200k', 'llama3', 'qwen3']
    """
    name = _with_dashes(name)
    if not 0 < len(name) <= MAX_NAME_CHARS:
        return None
    if tuned := re.match(r"ft:([^:]+)|([^:]+):ft-", name):
        return find_model(tuned[1] or tuned[2])
    if usual := _local_names().get(name, {}).get("model"):
        return replace(_index()[_key(usual)], name=name, taken_for=usual)
    spellings = list(_spellings(_in_english(name)))
    found = (_with_maker(spelling, _by_listing) for spelling in spellings)
    model = next(filter(None, found), None) or _with_maker(spellings[-1], _by_prefix)
    if model and (name.endswith(":latest") or _size_of(name) not in _with_dashes(model.name)):
        return replace(model, name=name, taken_for=model.taken_for or model.name)
    return model


def find_tokenizer(name: str) -> Entry | None:
    """Find the entry for an id, a model's name or a Hub id."""
    if entry := tokenizers().get(name):
        return entry
    model = find_model(name)
    return tokenizers()[model.tokenizer] if model else None


def notes_on(model: Model) -> tuple[str, ...]:
    """Say what a user who gave this model's name must know."""
    moving = say("{name} is taken for {model}.", name=model.name, model=model.taken_for)
    return (moving,) * bool(model.taken_for) + (SharedVocabulary.of(model),) * model.vocabulary_only


def local_names(tokenizer: str, maker: str) -> list[str]:
    """List what a tokenizer's family and its maker are called in other languages."""
    english = f"{tokenizer} {_with_dashes(maker)}"
    return [row["name"] for row in _local_names().values() if row["english"] in english]


def why_unpublished(name: str) -> str | None:
    """Explain that this model's tokenizer is unpublished, where that is known."""
    *_, plain = _spellings(_with_dashes(name[:MAX_NAME_CHARS]))
    return next((fact for rule, fact in UNPUBLISHED.items() if re.fullmatch(rule, plain)), None)


def search(query: str) -> list[str]:
    """Find the ids that a search box should show: the tokenizer that the query names, then its kin."""
    names, english = _searched_names(), _in_english(_with_dashes(query))
    if named := find_tokenizer(query):  # Its kin have it as a word: gpt-5 is no kind of T5.
        word = re.compile(rf"(?<![a-z0-9]){'[-.:]?'.join(map(re.escape, english.replace('-', '')))}")
        return list(dict.fromkeys([named.id, *(id_ for id_ in names if word.search(names[id_]))]))
    texts = _searched_keys()
    words = [_key(_in_english(_with_dashes(word))) for word in query.split()]
    whole = [id_ for id_, text in texts.items() if _key(english) in text]
    return whole or [id_ for id_, text in texts.items() if all(word in text for word in words)]


def nearest(name: str, saved: Iterable[str] = (), cutoff: float = 0.6) -> str:
    """Offer the nearest names in a sentence, each with the tokenizer that it uses, or return ""."""
    known = {_key(model.name): model for model in models()} | {_key(own): Model(own, own) for own in saved}
    key = _key(_in_english(_with_dashes(name[:MAX_NAME_CHARS])))
    family = [candidate for candidate in known if key and candidate.startswith(key)]
    close = difflib.get_close_matches(key, family or known, n=4, cutoff=0 if family else cutoff)
    close = close or [candidate for candidate in known if key and key in candidate][:4]
    return did_you_mean([_with_tokenizer(known[match]) for match in close])


def _with_tokenizer(model: Model) -> str:
    if model.name == model.tokenizer:
        return model.name
    if model.vocabulary_only:
        return say("{model} (the vocabulary of {tokenizer})", model=model.name, tokenizer=model.tokenizer)
    return say("{model} (uses {tokenizer})", model=model.name, tokenizer=model.tokenizer)


def _with_dashes(name: str) -> str:
    return re.sub(r"[\s_\u2010-\u2015-]+", "-", name.strip().casefold())


def _key(name: str) -> str:
    """Drop separators, but keep one between digits: gemma-3-1b is not gemma-31b."""
    return re.sub(r"[-:]", "", re.sub(r"(?<=\d)[-:](?=\d)", ".", _with_dashes(name)))


@cache
def _rows() -> list[Model]:
    return [Model(**row) for row in read_rows("models.csv")]


@cache
def _index() -> dict[str, Model]:
    """Index the models by all their names. A Hub id may also be given without its owner."""
    plain = [model for model in models() if ":" not in model.name]
    bare = {_key(model.name.rpartition("/")[2]): model for model in reversed(plain)}
    return bare | {_key(model.name): model for model in plain}


@cache
def _ollama_names() -> dict[str, Model]:
    """Index the names in which a colon counts: Ollama's mistral-large:latest is not mistral-large-latest."""
    return {_with_dashes(model.name): model for model in models() if ":" in model.name}


@cache
def _run_together() -> dict[str, Model]:
    return {_with_dashes(model.name).replace("-", ""): model for model in reversed(models())}


@cache
def _local_names() -> dict[str, dict[str, str]]:
    """Return the names in other languages, longest first."""
    rows = sorted(read_rows("local_names.csv"), key=lambda row: -len(row["name"]))
    return {_with_dashes(row["name"]): row for row in rows}


def _in_english(name: str) -> str:
    for local, row in () if name.isascii() else _local_names().items():
        name = name.replace(local, f"-{row['english']}-")
    return re.sub(r"\b([a-z]+)-\1", r"\1", _with_dashes(name)).strip("-")  # 通义千问 Qwen3 says it twice.


def _spellings(name: str) -> Iterator[str]:
    """Yield a name, and then what is left of it as each of a host's additions is taken off."""
    yield name
    for addition, plain in HOST_SPELLINGS:
        name, count = re.subn(addition, plain, name)
        if count:
            yield name


def _size_of(name: str) -> str:
    """Return the size in an Ollama name, as 8b in llama3:8b, or ""."""
    return size[0][1:] if (size := re.search(OLLAMA_SIZE, name)) else ""


def _by_listing(name: str) -> Model | None:
    if name in _ollama_names() or name.endswith(":latest"):
        return _ollama_names().get(name)
    return _index().get(_key(name.replace("gpt-35-", "gpt-3.5-"))) or _run_together().get(name)


def _by_prefix(name: str) -> Model | None:
    """Find a dated or future name by its family's prefix. It is like the longest listed name that it has."""
    name = re.sub(r"^gpt-4-(?=[15]-)", "gpt-4.", name)  # Or gpt-4-1-… would pass for a kind of gpt-4.
    rule = next((row for row in _rows() if row.name.endswith("*") and name.startswith(row.name[:-1])), None)
    if rule is None or re.search("[/@]", name) or OTHER_FAMILIES.search(name):
        return None
    shorter = (_by_listing(name[: cut.start()]) for cut in reversed(list(re.finditer("[-:]", name))))
    return replace(next((m for m in shorter if m and m.tokenizer == rule.tokenizer), rule), name=name)


def _with_maker(name: str, find: Callable[[str], Model | None]) -> Model | None:
    """Find a name that its maker's may stand before. Only its own: someone/gpt-4o is another repository."""
    if model := find(name):
        return model
    for cut in re.finditer(r"[-/.:]", name):
        prefix = name[: cut.start()]
        model = _with_maker(name[cut.end() :], find) if prefix in _all_prefixes() else None
        if model and prefix in _prefixes(model):
            return model
    return None


def _prefixes(model: Model) -> Iterator[str]:
    maker = model.maker or tokenizers()[model.tokenizer].maker
    yield from (_with_dashes(maker), *PREFIXES.get(maker, ()))
    if model.name.startswith("gemini"):  # As Google's API writes it.
        yield "models"
    if model.hub:
        owner = _with_dashes(model.hub.partition("/")[0])
        yield from (owner, *(_with_dashes(name) for name, others in PREFIXES.items() if owner in others))


@cache
def _all_prefixes() -> frozenset[str]:
    return frozenset(prefix for model in models() for prefix in _prefixes(model))


@cache
def _searched_names() -> dict[str, str]:
    """List the names that a search matches. No Hub ids, or a maker would find all that it ever borrowed."""
    names = {entry.id: [entry.name, entry.maker] for entry in tokenizers().values()}
    for model in models():
        if "/" not in model.name and not model.taken_for:
            names[model.tokenizer].append(model.name)
    return {id_: "\n".join(map(_with_dashes, own)) for id_, own in names.items()}


@cache
def _searched_keys() -> dict[str, str]:
    return {id_: "\n".join(map(_key, own.split("\n"))) for id_, own in _searched_names().items()}
