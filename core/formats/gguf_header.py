"""The metadata at the start of a GGUF model. The weights that follow it are never read."""

import struct
from typing import IO, Any

from ..errors import TokenloupeError
from ..text.messages import say, sentences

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
    """Read every key and its value. Text stays bytes, since a token need not be UTF-8."""
    reader = _HeaderReader(file, file_name)
    reader.take(len(MAGIC))
    version = reader.take(4)
    reader.order = "<" if version[0] else ">"
    if (number := struct.unpack(reader.order + "I", version)[0]) not in (2, 3):
        raise TokenloupeError(
            say(
                "{file} is GGUF version {version}; versions 2 and 3 can be read. Convert it again.",
                file=file_name,
                version=number,
            )
        )
    _, pairs = reader.numbers("Q", 2)
    return {
        reader.value(STRING).decode(errors="replace"): reader.value(reader.numbers("I")[0])
        for _ in range(pairs)
    }


class _HeaderReader:
    def __init__(self, file: IO[bytes], file_name: str) -> None:
        self.file, self.file_name = file, file_name
        self.order = "<"
        self.left = MAX_HEADER_BYTES

    def take(self, size: int) -> bytes:
        self.left -= size
        if self.left < 0:
            raise self.too_large()
        data = self.file.read(size)
        if len(data) < size:
            raise _damage_error(say("The header of {file} is cut short.", file=self.file_name))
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
            raise _damage_error(
                say(
                    "The header of {file} holds a value of the unknown type {type}.",
                    file=self.file_name,
                    type=kind,
                )
            )
        (item,), (count,) = self.numbers("I"), self.numbers("Q")
        if item in NUMBERS:
            return self.numbers(NUMBERS[item], count)
        if count * 8 > self.left:
            raise self.too_large()
        return [self.value(item, depth + 1) for _ in range(count)]

    def too_large(self) -> TokenloupeError:
        limit = MAX_HEADER_BYTES >> 20
        return _damage_error(
            say("The header of {file} is over {limit} MiB.", file=self.file_name, limit=limit)
        )


def _damage_error(fault: str) -> TokenloupeError:
    return TokenloupeError(sentences(fault, say("Download the model again.")))
