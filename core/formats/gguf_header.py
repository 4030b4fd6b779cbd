"""The metadata at the start of a GGUF model. The weights that follow it are never read."""

import struct
from typing import IO, Any

from ..errors import TokenloupeError

MAGIC = b"GGUF"
MAX_HEADER_BYTES = 128 << 20
STRING, ARRAY = 8, 9
NUMBERS = {0: "B", 1: "b", 2: "H", 3: "h", 4: "I", 5: "i", 6: "f", 7: "?", 10: "Q", 11: "q", 12: "d"}


def header_bytes(file: IO[bytes], file_name: str) -> bytes:
    metadata(file, file_name)
    size = file.tell()
    file.seek(0)
    return file.read(size)


def metadata(file: IO[bytes], file_name: str) -> dict[str, Any]:
    """Every key and its value. Text stays bytes, since a token need not be UTF-8."""
    reader = _Reader(file, file_name)
    reader.take(len(MAGIC))
    version = reader.take(4)
    reader.order = "<" if version[0] else ">"
    if (number := struct.unpack(reader.order + "I", version)[0]) not in (2, 3):
        raise TokenloupeError(
            f"{file_name} is GGUF version {number}; versions 2 and 3 can be read. Convert it again."
        )
    _, pairs = reader.numbers("Q", 2)
    return {
        reader.value(STRING).decode(errors="replace"): reader.value(reader.numbers("I")[0])
        for _ in range(pairs)
    }


class _Reader:
    def __init__(self, file: IO[bytes], file_name: str) -> None:
        self.file, self.file_name = file, file_name
        self.order = "<"
        self.left = MAX_HEADER_BYTES

    def take(self, size: int) -> bytes:
        self.left -= size
        if self.left < 0:
            raise self.damaged(f"is over {MAX_HEADER_BYTES >> 20} MiB")
        data = self.file.read(size)
        if len(data) < size:
            raise self.damaged("is cut short")
        return data

    def numbers(self, code: str, count: int = 1) -> tuple[Any, ...]:
        data = self.take(struct.calcsize(self.order + code) * count)
        return struct.unpack(f"{self.order}{count}{code}", data)

    def value(self, kind: int, depth: int = 0) -> Any:
        if kind in NUMBERS:
            return self.numbers(NUMBERS[kind])[0]
        if kind == STRING:
            return self.take(self.numbers("Q")[0])
        if kind != ARRAY or depth > 4:
            raise self.damaged(f"holds a value of the unknown type {kind}")
        (item,), (count,) = self.numbers("I"), self.numbers("Q")
        if item in NUMBERS:
            return self.numbers(NUMBERS[item], count)
        if count * 8 > self.left:
            raise self.damaged(f"is over {MAX_HEADER_BYTES >> 20} MiB")
        return [self.value(item, depth + 1) for _ in range(count)]

    def damaged(self, fault: str) -> TokenloupeError:
        return TokenloupeError(f"The header of {self.file_name} {fault}. Download the model again.")
