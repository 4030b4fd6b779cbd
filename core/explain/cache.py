"""A small cache whose keys hold fingerprints, so that it keeps no tokenizer alive."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

T = TypeVar("T")


class Recent(Generic[T]):
    """The last `size` values. One is made at a time, which bounds the memory that making takes."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._values: OrderedDict[Hashable, T] = OrderedDict()
        self._reading, self._making = threading.Lock(), threading.Lock()

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        with self._reading:
            if key in self._values:
                self._values.move_to_end(key)
                return self._values[key]
        with self._making:
            value = self._values[key] if key in self._values else make()
            with self._reading:
                self._values[key] = value
                if len(self._values) > self._size:
                    self._values.popitem(last=False)
            return value
