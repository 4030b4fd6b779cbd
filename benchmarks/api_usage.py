"""Our counts against the usage that hosts returned for real requests, for each family of models.

Run it from the checkout: python -m benchmarks.api_usage FILE [--constants] [--misses]

FILE is JSON Lines, compressed or not. Each line has `request`, `usage`, `model`, `host`, and the `repo` and
`path` of the file that it was recorded in. Requests that we call incomplete are left out, except those
marked `scored`. A hosted model's error is cross-validated: each source file is counted with constants that
were fitted to the others. --constants prints those fitted to all files, as data/chat_formats.toml has them.
"""

import argparse
import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

from mistral_common.tokens.tokenizers.base import SpecialTokens
from xopen import xopen

from core import TokenloupeError, catalog, chat, formats, load
from core.catalog.chat_formats import chat_formats
from core.chat import hosted
from core.formats import Tokenizer

PUBLISHED = {"openai": ("message", "name", "result"), "gemini": ()}  # These are not fitted.
CORRECTION = "schema_with_tools"  # The only constant that may be negative.
MIN_FILES = 2  # That must agree on a constant.


class UsageSample(NamedTuple):
    family: str
    api: str
    file: str
    logged: int
    counted: int  # For a hosted model, without the constants that are fitted.
    uses: Counter[str]  # How often each of those is added.
    line: int


def tekken_v13() -> Tokenizer:
    """Stand in for the files of Mistral's latest models: their vocabulary, in mistral-common's format 13.

    The special tokens' ids may not be theirs, which changes no count.
    """
    nemo = load("mistral-tekken").blueprint
    file = json.loads(nemo.data)
    file["config"]["version"] = "v13"
    file["special_tokens"] = [
        {"rank": rank, "token_str": token.value, "is_control": True}
        for rank, token in enumerate(SpecialTokens)
    ]
    return formats.build(replace(nemo, data=json.dumps(file).encode()))


def observe(path: str, skipped: Counter[str]) -> Iterator[UsageSample]:
    groups = defaultdict(list)
    with xopen(path) as lines:
        for line, record in enumerate(map(json.loads, lines), 1):
            request, model = chat.read_request(record), catalog.find_model(record["model"])
            family = model and (model.chat or ("mistral" if model.tokenizer == "mistral-tekken" else ""))
            if not (model and family):
                skipped["no published tokenizer or known format"] += 1
            elif request.notes and not record.get("scored"):
                skipped["incomplete"] += 1
            else:
                groups[model.tokenizer if model.chat else "", family].append((line, record, request))
    for (name, family), group in sorted(groups.items()):
        try:
            tokenizer, format_ = load(name) if name else tekken_v13(), chat.catalog_format(family)
        except TokenloupeError:
            skipped["files not to be had"] += len(group)
            continue
        prompts = chat.write(tokenizer, format_, [request for *_, request in group])
        for (line, record, request), prompt in zip(group, prompts, strict=True):
            if isinstance(prompt, chat.Refusal) or prompt.dropped:
                skipped[
                    "refused" if isinstance(prompt, chat.Refusal) else "partly dropped by the format"
                ] += 1
            elif format_.encoder == "openai" and not record.get("scored"):
                skipped["OpenAI's models, not marked as scored"] += 1
            elif request.usage and request.usage.input:
                api, uses, counted = record["host" if name else "model"], Counter[str](), prompt.tokens
                if format_.approximate:
                    api = hosted.api_of(format_, request)
                    names = (name for each in hosted.lay_out(format_, request) for name in each.constants)
                    uses.update(name for name in names if name not in PUBLISHED[format_.encoder])
                    counted -= sum(format_.constants[api][name] * count for name, count in uses.items())
                file = f"{record['repo']}/{record['path']}"
                yield UsageSample(family, api, file, request.usage.input, counted, uses, line)


def fit(observations: Sequence[UsageSample]) -> dict[tuple[str, str], dict[str, int]]:
    """Fit each constant in turn, on the requests that use no later one. Each source file has one vote.

    Where too few files agree, widen to the families of the same layout, and then to all of the maker's.
    """
    entries = {key: entry for key, entry in chat_formats().items() if entry.constants}
    fitted: dict[tuple[str, str], dict[str, int]] = {
        (key, api): {} for key in entries for api in entries[key].constants
    }
    for encoder, published in PUBLISHED.items():
        own = [
            each
            for each in observations
            if each.family in entries and entries[each.family].encoder == encoder
        ]
        groups = [group for group in fitted if entries[group[0]].encoder == encoder]
        for name, given in entries[groups[0][0]].constants[groups[0][1]].items():
            votes = set()
            for each in own:
                known = fitted[each.family, each.api]
                if each.uses.keys() - known.keys() == {name}:
                    rest = each.logged - each.counted - sum(known.get(k, 0) * n for k, n in each.uses.items())
                    if rest >= 0 or name == CORRECTION:
                        votes.add(
                            (each.family, each.api, each.file, round(rest / each.uses[name]), each.logged)
                        )
            for family, api in groups:
                kin = [vote for vote in votes if entries[vote[0]].layout == entries[family].layout]
                circles = (
                    [vote for vote in votes if vote[:2] == (family, api)],
                    [vote for vote in kin if vote[1] == api],
                    [vote for vote in votes if vote[1] == api],
                    votes if encoder == "openai" else [],  # Gemini's two APIs have nothing in common.
                )
                agreed = (_agreed([vote[2:] for vote in circle]) for circle in circles)
                value = next((value for value in agreed if value is not None), 0)
                fitted[family, api][name] = given if name in published else value
    return fitted


def _agreed(votes: Sequence[tuple[str, int, int]]) -> int | None:
    """Each vote has a source file, a value and the request's logged size.

    Two files may hold the same request, so one of another size must also come within a token.
    """
    support = Counter(value for _, value in {vote[:2] for vote in votes})
    for value in list(support):
        if len({size for _, other, size in votes if abs(other - value) <= 1}) < MIN_FILES:
            del support[value]
    best = max(sorted(support), key=support.__getitem__, default=None)
    return best if best is not None and support[best] >= MIN_FILES else None


def estimate(each: UsageSample, fitted: dict[tuple[str, str], dict[str, int]]) -> int:
    return each.counted + sum(
        fitted[each.family, each.api][name] * count for name, count in each.uses.items()
    )


def error_of(pairs: Sequence[tuple[int, int]]) -> chat.MeasuredError:
    errors = [abs(ours - logged) / logged for ours, logged in pairs]
    shares = fmean(error == 0 for error in errors), fmean(error <= 0.05 for error in errors), fmean(errors)
    return chat.MeasuredError(len(errors), *(round(share, 3) for share in shares))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("file")
    parser.add_argument(
        "--constants", action="store_true", help="print the catalog's lines for hosted models"
    )
    parser.add_argument("--misses", action="store_true", help="list each miss, as line:ours-logged")
    arguments = parser.parse_args()
    skipped: Counter[str] = Counter()
    observations = list(observe(arguments.file, skipped))
    files = {each.file for each in observations if each.uses}
    without = {file: fit([each for each in observations if each.file != file]) for file in files}
    rows = defaultdict(list)
    for each in observations:
        entry = chat_formats()[each.family]
        totals = [f"all {entry.encoder}"] if entry.constants else []
        for row in (*totals, each.family, f"{each.family}, {each.api}"):
            rows[row].append((estimate(each, without.get(each.file, {})), each.logged, each.line))
    print(f"{'family':44}{'requests':>9}{'exact':>8}{'within 5%':>11}{'mean error':>12}")
    errors = {row: error_of([pair[:2] for pair in pairs]) for row, pairs in sorted(rows.items())}
    for row, error in errors.items():
        print(f"{row:44}{error.requests:9}{error.exact:8.1%}{error.within_5:11.1%}{error.mean:12.1%}")
        if arguments.misses and "," in row:
            print("   ", *(f"{line}:{ours - logged:+}" for ours, logged, line in rows[row] if ours != logged))
    for reason, count in skipped.most_common():
        print(f"Left out, {reason}: {count}")
    if arguments.constants:
        for (family, api), constants in fit(observations).items():
            print(f"{family}: constants.{api} = {_table(constants)}")
        for family in (key for key in errors if key in chat_formats() and chat_formats()[key].constants):
            print(f"{family}: error = {_table(errors[family]._asdict())}")


def _table(values: dict[str, int]) -> str:
    return "{ " + ", ".join(f"{key} = {value}" for key, value in values.items()) + " }"


if __name__ == "__main__":
    main()
