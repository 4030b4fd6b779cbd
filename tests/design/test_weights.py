"""--weights on made-up models of every shape, read back by the safetensors library."""

import json
import tracemalloc

import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from core import extend, load, prune
from core.design.weights.tensors import Shard
from core.errors import TokenloupeError
from tests.design.material import small

TOKENS, WIDTH = 901, 8
EMBEDDING, HEAD = "model.embed_tokens.weight", "lm_head.weight"


def noise(*shape, dtype=np.float32):
    return np.random.default_rng(sum(shape)).normal(size=shape).astype(dtype)


def model_in(path, tensors, *, sharded=False, files=None, **config):
    path.mkdir()
    shards = {f"model-{at}.safetensors": {name: tensors[name]} for at, name in enumerate(tensors)}
    for file, held in (shards if sharded else {"model.safetensors": tensors}).items():
        save_file(held, path / file, {"format": "pt"})
    files = {"config.json": {"vocab_size": TOKENS} | config, **(files or {})}
    if sharded:
        weight_map = {name: file for file, held in shards.items() for name in held}
        files["model.safetensors.index.json"] = {"metadata": {"total_size": 0}, "weight_map": weight_map}
    for name, content in files.items():
        (path / name).parent.mkdir(exist_ok=True)
        (path / name).write_text(json.dumps(content))
    (path / "tokenizer.json").write_bytes(small("byte-level").blueprint.data)
    return path


def tensors_in(path):
    return {name: value for file in path.glob("*.safetensors") for name, value in load_file(file).items()}


def pieces(path):
    return {token.piece: token.id for token in load(path).tokens()}


@pytest.mark.parametrize("rows", [TOKENS, 1024])
@pytest.mark.parametrize(
    ("call", "options"),
    [(prune, {"size": 400}), (extend, {"add": 200}), (extend, {"add": 200, "keep_size": True})],
)
def test_every_vocabulary_tensor_and_id_follows_its_token(call, options, rows, text, tmp_path, quick):
    old = {
        EMBEDDING: noise(rows, WIDTH, dtype=ml_dtypes.bfloat16),
        HEAD: noise(WIDTH, rows, dtype=np.float16),
        "final_logits_bias": noise(1, rows),
        "model.layers.0.mlp.weight": noise(WIDTH, 3),
    }
    nested = {"text_config": {"vocab_size": rows, "eos_token_id": [900, 899]}, "image_token_index": rows - 1}
    nested["audio_config"] = audio = {"vocab_size": 2048 * 8, "pad_token_id": 899}
    generation = {"bad_words_ids": [[898, 897]], "forced_decoder_ids": [[896, 895]], "pad_token_id": -1}
    files = {"generation_config.json": generation, "onnx/model.onnx": 0, "pytorch_model.bin": 0, "LICENSE": 0}
    files |= {"modules.json": [{"path": "1_Pooling"}], "1_Pooling/config.json": {"pooling_mode_mean": True}}
    base = model_in(tmp_path / "base", old, sharded=True, files=files, vocab_size=rows, **nested)
    before = {path: path.read_bytes() for path in base.rglob("*") if path.is_file()}
    report = call(base, text, weights=True, output=(out := tmp_path / "out"), **options)

    new, old_ids, new_ids = tensors_in(out), pieces(base), pieces(out)
    config, generation, index = (
        json.loads((out / f"{name}.json").read_text())
        for name in ("config", "generation_config", "model.safetensors.index")
    )
    moved = {old_ids[piece]: at for piece, at in new_ids.items() if piece in old_ids}
    moved.setdefault(rows - 1, config["image_token_index"])
    assert config["vocab_size"] == config["text_config"]["vocab_size"] >= len(new_ids)
    assert config["vocab_size"] == rows or not options.get("keep_size")
    for name, axis in ((EMBEDDING, 0), (HEAD, 1), ("final_logits_bias", 1)):
        assert new[name].shape[axis] == config["vocab_size"] and new[name].dtype == old[name].dtype
        assert (
            new[name].take(list(moved.values()), axis).tobytes()
            == old[name].take(list(moved), axis).tobytes()
        )
        assert np.isfinite(new[name].astype(float)).all()
    assert np.array_equal(new["model.layers.0.mlp.weight"], old["model.layers.0.mlp.weight"])
    assert (
        config["text_config"]["eos_token_id"] == [moved[900], moved[899]] and config["audio_config"] == audio
    )
    assert config["image_token_index"] == moved[rows - 1]
    assert generation == {
        "bad_words_ids": [[moved[898], moved[897]]],
        "forced_decoder_ids": [[896, moved[895]]],
        "pad_token_id": -1,
    }
    size = sum(value.nbytes for value in new.values())
    assert index["metadata"]["total_size"] == size
    assert (out / "1_Pooling/config.json").exists() and (out / "LICENSE").exists()
    assert not (out / "onnx").exists() and not (out / "pytorch_model.bin").exists()
    assert any("onnx and pytorch_model.bin" in note for note in report.attrs["notes"])
    assert before == {path: path.read_bytes() for path in base.rglob("*") if path.is_file()}


def test_a_new_row_is_made_of_its_pieces_and_a_tied_copy_stays_tied(text, tmp_path, quick):
    one_hot = np.eye(TOKENS, TOKENS + 1, dtype=np.float32)
    base = model_in(tmp_path / "base", {EMBEDDING: one_hot, HEAD: one_hot.copy()}, tie_word_embeddings=True)
    extend(base, text, add=50, weights=True, output=tmp_path / "out")
    new = tensors_in(tmp_path / "out")
    assert np.array_equal(new[EMBEDDING], new[HEAD])
    for row in map(json.loads, (tmp_path / "out/token_map.jsonl").read_text().splitlines()):
        large = set(np.flatnonzero(new[EMBEDDING][row["id"]] > 0.002))
        assert row["from"][-1] in large and large <= set(row["from"])


@pytest.mark.parametrize(
    ("more", "config", "reason"),
    [
        ({}, {"quantization_config": {"bits": 4}}, "quantized"),
        ({"model.layers.0.up.weight": np.zeros((4, 4), np.int8)}, {}, "quantized"),
        ({HEAD: noise(TOKENS, TOKENS)}, {}, "lm_head.weight is ambiguous"),
        ({"model.layers.0.up.weight": noise(TOKENS, WIDTH)}, {}, "up.weight is ambiguous"),
        ({"table.weight": noise(TOKENS, WIDTH)}, {"n_inner": TOKENS}, "table.weight is ambiguous"),
        ({"decoder.embed_tokens.weight": noise(TOKENS + 8, WIDTH)}, {}, "embed_tokens.weight is ambiguous"),
        ({HEAD: noise(TOKENS + 8, WIDTH)}, {"output_vocab_size": TOKENS + 8}, "lm_head.weight is ambiguous"),
        ({}, {"vocab_size": 500}, "No tensor"),
    ],
)
def test_a_model_that_cannot_be_rewritten_is_refused(more, config, reason, text, tmp_path, quick):
    base = model_in(tmp_path / "base", {EMBEDDING: noise(TOKENS, WIDTH), **more}, **config)
    with pytest.raises(TokenloupeError, match=reason):
        prune(base, text, size=400, weights=True, output=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_base_itself_and_damaged_or_pickled_weights_are_refused(text, tmp_path, quick):
    base = model_in(tmp_path / "base", {EMBEDDING: noise(TOKENS, WIDTH)})
    weights = base / "model.safetensors"
    for change, output, reason in (
        (lambda: None, base, "is an input"),
        (lambda: weights.write_bytes(weights.read_bytes()[:-1]), tmp_path / "out", "cut short"),
        (lambda: weights.write_bytes(b"version https://git-lfs"), tmp_path / "out", "no safetensors file"),
        (lambda: weights.rename(base / "pytorch_model.bin"), tmp_path / "out", "pickled"),
    ):
        change()
        with pytest.raises(TokenloupeError, match=reason):
            prune(base, text, size=400, weights=True, output=output, replace=True)


def test_a_speech_model_whose_last_ids_are_timestamps_is_not_made_longer(text, tmp_path, quick):
    base = model_in(tmp_path / "base", {EMBEDDING: noise(TOKENS, WIDTH)}, no_timestamps_token_id=900)
    with pytest.raises(TokenloupeError, match="--keep-size"):
        extend(base, text, add=5, weights=True, output=tmp_path / "out")


def test_other_tensors_are_streamed(tmp_path):
    save_file({"large": np.ones(100 << 20, np.uint8)}, tmp_path / "a")
    tracemalloc.start()
    Shard.open(tmp_path / "a", "a").write(tmp_path / "b", {}, lambda count: None)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40 << 20 and load_file(tmp_path / "b")["large"].all()


def test_a_second_size_and_a_processors_ids_follow_too(text, tmp_path, quick):
    files = {"processor_config.json": {"image_token_id": 900}}
    base = model_in(tmp_path / "base", {EMBEDDING: noise(1024, WIDTH)}, files=files, embedding_size=1024)
    prune(base, text, size=400, weights=True, output=(out := tmp_path / "out"))
    config, processor = (json.loads((out / name).read_text()) for name in ("config.json", *files))
    assert config["vocab_size"] == config["embedding_size"] == len(tensors_in(out)[EMBEDDING]) == 400
    assert load(out).token(processor["image_token_id"]).piece == load(base).token(900).piece
