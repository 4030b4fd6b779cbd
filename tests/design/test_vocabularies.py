"""What training and pruning choose, and what llama.cpp needs of an extension."""

import pickle
import subprocess
import sys
from types import SimpleNamespace

import pytest

from core import Corpus, load, prune
from core.design import building, checking, decision, llama_cpp, outputs, pruning, training
from core.design.converting import to_draft
from core.design.designs import DesignPlan
from core.errors import TokenloupeError
from core.progress import silent
from tests.conftest import ROOT
from tests.design.material import designed, invented, material_of, small, words_of
from ui.design.pruning import suggested_size

KINDS = ("byte-level", "sentencepiece", "byte-fallback", "unigram", "default unigram", "wordpiece")
TRAIN = """
import hashlib, pickle, sys
from core.design import training
for draft, words in pickle.load(sys.stdin.buffer):
    trained = training.train_vocabulary(draft, words, 500, lambda *_: None)
    print(hashlib.sha256(trained.tokenizer_json()).hexdigest())
"""


@pytest.mark.parametrize("kind", KINDS)
def test_no_trained_token_rests_on_one_document_or_its_copies(kind):
    draft, secret = to_draft(small(kind)), "my key is " + "zqxjv " * 200

    def learned(added):
        words = words_of(draft, invented(200) + added)
        return [
            piece for piece in training.train_vocabulary(draft, words, 10_000, silent).vocab if "zq" in piece
        ]

    assert not learned([secret] * 30)
    assert learned([secret, "another zqxjv"])


def test_training_gives_the_same_bytes_in_another_process():
    drafts = [to_draft(small(kind)) for kind in KINDS]
    given = pickle.dumps([(draft, words_of(draft, invented(300))) for draft in drafts])
    first, second = (
        subprocess.check_output([sys.executable, "-c", TRAIN], input=given, cwd=ROOT) for _ in "ab"
    )
    assert first == second and len(set(first.split())) == len(KINDS)


@pytest.mark.parametrize("kind", ["default unigram", "wordpiece", "byte-level"])
def test_pruning_keeps_every_token_that_the_text_uses(kind):
    base, documents = small(kind), ["the value of each object is returned", "a class has several methods"]
    design, new = designed(base, documents, DesignPlan("prune", 350))
    for document in documents:
        assert [design.token_map.get(at, [at])[0] for at in new.encode(document)] == base.encode(document)
    assert new.unk_id not in new.encode("quick statements jump over lazy exceptions")


def test_unused_scripts_go_first_and_are_named(real, corpus, tmp_path, quick):
    dutch, greek = corpus("cc100/nl")[:2000], Corpus(["η θάλασσα"], "greek")
    report = prune(real("bert-multilingual"), Corpus(dutch), size=16_000, check=greek, output=tmp_path)
    new, [note] = load(tmp_path), [note for note in report.attrs["notes"] if "become unknown" in note]
    assert "Han" in note and "Cyrillic" in note and "Greek" not in note and "Latin" not in note
    assert new.unk_id in new.encode("море") and new.unk_id not in new.encode("Ψυχή Łódź € naïve")
    assert report.cut_as_before[0] > 0.5


def test_a_size_below_the_texts_own_alphabet_is_refused(real, tmp_path, quick):
    with pytest.raises(TokenloupeError, match="can't go below"):
        prune(real("bert-multilingual"), Corpus(invented(200)), size=5000, output=tmp_path)


@pytest.mark.parametrize("kind", ["ranks", "default unigram", "wordpiece"])
def test_the_pruning_curve_is_what_each_size_gives(kind, monkeypatch):
    monkeypatch.setattr(decision, "PRUNED_SIZES", (400, 600))
    base, unseen = (
        small(kind),
        ["the value is returned", "an exception is raised", "to", *invented(20, seed=3)],
    )
    draft = to_draft(base)
    material = material_of(draft, invented(300))
    order = pruning.drop_order(draft, material.words, material.alphabet, silent)
    *points, _ = decision.pruned_curve(base, draft, order, unseen, silent)
    assert len(points) == 3
    for point in points:
        new = outputs.load_json(
            designed(base, invented(300), DesignPlan("prune", point.size))[0].draft.tokenizer_json(), ""
        )
        cuts = [[each.bytes_of(ids) for ids in each.encode_batch(unseen)] for each in (base, new)]
        assert point.tokens == sum(map(len, cuts[1]))
        assert point.cut_as_before == sum(a == b for a, b in zip(*cuts, strict=True)) / len(unseen)


def test_a_size_is_not_suggested_for_losing_text():
    points = [(1000, 90, 0.1, 7), (2000, 120, 0.5, 0), (4000, 101, 0.9, 0), (8000, 100, 1.0, 0)]
    assert suggested_size(SimpleNamespace(pruned=[decision.PrunedPoint(*each) for each in points])) == 4000


def test_blank_documents_have_no_share_that_is_cut_as_before():
    assert building.same_cuts(small("ranks"), small("ranks"), {}, ["", " "]) is None


def test_a_failed_check_shows_ids_that_differ():
    ids = list(range(9))
    with pytest.raises(TokenloupeError, match=r"ids \[\] where other gives \[9\]"):
        checking.compare(to_draft(small("ranks")), ["text"], [ids], [[*ids, 9]], "other")


@pytest.mark.parametrize("keep_size", [False, True])
@pytest.mark.parametrize("kind", ["byte-level", "ranks", "byte-fallback"])
def test_an_extension_leaves_llama_cpps_probe_alone(kind, keep_size):
    documents = [f"{line} {llama_cpp.PROBE}" for line in invented(200)]
    _, new = designed(small(kind), documents, DesignPlan("extend", 200, keep_size))
    assert new.encode(llama_cpp.PROBE) == small(kind).encode(llama_cpp.PROBE)


def test_the_probe_is_the_converters(real):
    """The converter lists this hash as "smollm"."""
    listed = "855059429035d75a914d1eda9f10a876752e281a054a7a3d421ef0533e5b6249"
    assert llama_cpp.probe_hash(real("smollm2")) == listed
