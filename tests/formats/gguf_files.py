"""GGUF models with real vocabularies and no real weights, written by llama.cpp's own package."""

import json

import gguf
import numpy as np

from core.formats import Kind
from core.formats.tokenizer_json import CHARACTER_OF_BYTE

TYPES = {Kind.ORDINARY: 1, Kind.SPECIAL: 3, Kind.ADDED: 4}


def write(path, model, tokens, types, fill, **options):
    writer = gguf.GGUFWriter(path, "llama", **options)
    writer.add_context_length(8)  # llama.cpp wants these even to tokenize.
    writer.add_embedding_length(32)
    writer.add_block_count(1)
    writer.add_tokenizer_model(model)
    writer.add_token_list(tokens)
    writer.add_token_types(types)
    fill(writer)
    writer.add_tensor("weights", np.zeros(32, np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def write_byte_level(path, tokens, merges, pre, types=None, eos=0, **options):
    def fill(writer):
        writer.add_token_merges(merges)
        writer.add_tokenizer_pre(pre)
        writer.add_bos_token_id(eos)
        writer.add_eos_token_id(eos)

    return write(path, "gpt2", tokens, types or [1] * len(tokens), fill, **options)


def every_stretch(text, longest):
    """Make tokens and merges for every short stretch of the text's bytes, so that a wrong cut shows."""
    spelled = "".join(CHARACTER_OF_BYTE[byte] for byte in text.encode())
    stretches = [
        stretch
        for size in range(2, longest + 1)
        for stretch in sorted({spelled[at : at + size] for at in range(len(spelled) - size + 1)})
    ]
    merges = [f"{stretch[:at]} {stretch[at:]}" for stretch in stretches for at in range(1, len(stretch))]
    return [*CHARACTER_OF_BYTE.values(), *stretches], merges


def from_json(path, tokenizer, pre, **options):
    merges = [
        m if isinstance(m, str) else " ".join(m)
        for m in json.loads(tokenizer.blueprint.data)["model"]["merges"]
    ]
    tokens = list(tokenizer.tokens())
    types = [TYPES[token.kind] for token in tokens]
    return write_byte_level(path, [t.piece for t in tokens], merges, pre, types, tokenizer.eot_id, **options)


def from_sentencepiece(path, tokenizer):
    pieces, normalizer = tokenizer.model.pieces, tokenizer.model.normalizer_spec

    def fill(writer):
        writer.add_chat_template("{% for m in messages %}{{ m.content }}{{ eos_token }}{% endfor %}")
        writer.add_eos_token_id(tokenizer.eot_id)
        writer.add_token_scores([piece.score for piece in pieces])
        writer.add_add_space_prefix(normalizer.add_dummy_prefix)

    return write(path, "llama", [piece.piece for piece in pieces], [piece.type for piece in pieces], fill)
