"""Edited copies of real tokenizers, and a diff whose every example is run again."""

import json
from dataclasses import replace

from core import formats
from core.diff import Mode, diff


def edited(tokenizer, edit):
    """A copy of a tokenizer.json, after `edit` has changed its parsed content."""
    spec = json.loads(tokenizer.blueprint.data)
    edit(spec)
    return formats.build(replace(tokenizer.blueprint, data=json.dumps(spec).encode()))


def edited_model(tokenizer, edit):
    """The same for a SentencePiece model."""
    model = type(tokenizer.model)()
    model.CopyFrom(tokenizer.model)
    edit(model)
    return formats.build(replace(tokenizer.blueprint, data=model.SerializeToString()))


def added(content, token_id, **flags):
    off = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized", "special"), False)
    return {"id": token_id, "content": content, **off, **flags}


def checked(a, b):
    """The differences by stage."""
    differences = {difference.stage: difference for difference in diff(a, b).differences}
    for finding in (finding for difference in differences.values() for finding in difference.findings):
        if example := finding.example:
            options = {"special": example.mode is Mode.SPECIAL, "bos_eos": example.mode is Mode.BOS_EOS}
            assert list(example.ids_a) == a.encode(example.text, **options)
            assert list(example.ids_b) == b.encode(example.text, **options)
            assert example.ids_a != example.ids_b
        else:
            assert "No text turned up" in finding.sentence
    return differences


def only(stage, a, b):
    differences = checked(a, b)
    assert list(differences) == [stage], [difference.summary for difference in differences.values()]
    return differences[stage]
