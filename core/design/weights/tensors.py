"""Safetensors files, streamed. The library can only write a file that is wholly in memory."""

import json
import math
import struct
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from ...errors import TokenloupeError
from ...formats.base import wrap_errors
from ...text.messages import say

FLOATS = {"F64": "float64", "F32": "float32", "F16": "float16", "BF16": "bfloat16"}
MAX_HEADER_BYTES = 100_000_000  # The format's own limit.
CHUNK_BYTES = 16 << 20


class Tensor(NamedTuple):
    name: str
    dtype: str
    shape: tuple[int, ...]
    start: int  # In the file.
    size: int

    def with_axis(self, axis: int, length: int) -> "Tensor":
        shape = (*self.shape[:axis], length, *self.shape[axis + 1 :])
        return self._replace(shape=shape, size=self.size // self.shape[axis] * length)


# A tensor as it will be, and what makes its bytes from the old values.
Rewrite = tuple[Tensor, Callable[[np.ndarray], Iterable[np.ndarray]]]


@dataclass(frozen=True)
class Shard:
    path: Path
    tensors: list[Tensor]  # In the order of their bytes.
    metadata: Mapping[str, str] | None

    @classmethod
    def open(cls, path: Path, name: str) -> "Shard":
        fault = say("{file} is damaged, or is no safetensors file", file=name)
        with wrap_errors(fault, say("Download it again.")), open(path, "rb") as file:
            [length], total = struct.unpack("<Q", file.read(8)), path.stat().st_size
            header = json.loads(file.read(min(length, MAX_HEADER_BYTES)))
            metadata, end = header.pop("__metadata__", None), 8 + length
            tensors = []
            for key, entry in sorted(header.items(), key=lambda item: item[1]["data_offsets"]):
                start, stop = (8 + length + offset for offset in entry["data_offsets"])
                tensors.append(
                    tensor := Tensor(key, entry["dtype"], tuple(entry["shape"]), end, stop - start)
                )
                if start != end or (tensor.dtype in FLOATS and tensor.size != _bytes_of_floats(tensor)):
                    break
                end = stop
            if end != total:
                raise TokenloupeError(
                    say("{file} is cut short or damaged: its size isn't that of its tensors.", file=name)
                )
        return cls(path, tensors, metadata)

    def write(self, target: Path, rewrites: Mapping[str, Rewrite], wrote: Callable[[int], object]) -> None:
        """Copy the file. Only a tensor that is rewritten is held in memory."""
        header: dict[str, object] = {} if self.metadata is None else {"__metadata__": self.metadata}
        end = 0
        for old in self.tensors:
            new = rewrites[old.name][0] if old.name in rewrites else old
            header[new.name] = {"dtype": new.dtype, "shape": new.shape, "data_offsets": (end, end + new.size)}
            end += new.size
        text = json.dumps(header, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 8)
        with open(self.path, "rb") as source, open(target, "wb") as file:
            file.write(struct.pack("<Q", len(text)) + text)
            for tensor in self.tensors:
                source.seek(tensor.start)
                for chunk in _chunks(source, tensor, rewrites.get(tensor.name)):
                    wrote(file.write(chunk))


def _chunks(source: BinaryIO, tensor: Tensor, rewrite: Rewrite | None) -> Iterable[bytes]:
    if rewrite is None:
        for at in range(0, tensor.size, CHUNK_BYTES):
            yield source.read(min(CHUNK_BYTES, tensor.size - at))
        return
    import ml_dtypes  # noqa: F401  It teaches numpy bfloat16.

    values = np.frombuffer(source.read(tensor.size), FLOATS[tensor.dtype]).reshape(tensor.shape)
    yield from (part.tobytes() for part in rewrite[1](values))


def _bytes_of_floats(tensor: Tensor) -> int:
    return math.prod(tensor.shape) * int(tensor.dtype[-2:]) // 8
