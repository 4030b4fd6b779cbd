"""Looking into tokenizers."""

from dataclasses import replace

import pandas as pd

from ..compare.view import Drawing, to_html
from ..jobs.diff import DiffJob
from ..jobs.functions import takes, to_frame
from ..jobs.tokenize import ShowChoices
from ..jobs.vocab import VocabJob
from ..resolve.lookup import Resolver


@takes(ShowChoices)
def show(options: ShowChoices) -> Drawing:
    """Draw how each tokenizer cuts a text, as Compare does. Make it a notebook cell's last line.

    >>> "mistral-v1" in show("De veerboot", ["llama3", "mistral-v1"]).html
    True
    """
    resolved = options.resolve(Resolver())
    return Drawing(
        to_html(
            options.text,
            [each.load() for each in resolved],
            names=[each.model for each in resolved],
            special=options.special,
            bos_eos=options.bos_eos,
            layout=options.layout,
        )
    )


@takes(DiffJob)
def differences(job: DiffJob) -> pd.DataFrame:
    """Say why two tokenizers cut text differently: a row for each stage that differs, with an example.

    `attrs["only_adds"]` is whether B at most adds tokens, and every id of A keeps its bytes. A check that
    fails gives a warning, and 1 in `attrs["exit_code"]`.

    >>> differences("llama3", "llama3").empty
    True
    >>> "vocabulary" in differences("mistral-v1", "mistral-tekken")["stage"].tolist()
    True
    """
    result = job.run(Resolver())
    return to_frame(result, only_adds=result.product, exit_code=int(bool(result.failed_check)))


@takes(VocabJob)
def audit(job: VocabJob) -> pd.DataFrame:
    """Check a vocabulary: a row for each check, with the `count` and the `ids` or `ranges` that it found.

    With `check` or `tokens`, the rows are tokens. A check that fails gives a warning, and 1 in
    `attrs["exit_code"]`.

    >>> audit("byt5").set_index("check")["count"][["partial", "unreachable"]].tolist()
    [0, 0]
    >>> len(audit("byt5", tokens=True))
    259
    """
    result = job.run(Resolver())
    return to_frame(
        replace(result, rows=result.product or result.rows), exit_code=int(bool(result.failed_check))
    )
