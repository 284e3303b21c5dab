"""One item's random draws. Only `random()` is used, the one method that Python keeps stable."""

import random
from collections.abc import Iterable, Sequence
from typing import TypeVar

T = TypeVar("T")
_CONSONANTS, _VOWELS = "bdfgklmnprstvz", "aeiou"


class Draw:
    def __init__(self, seed: int, experiment: str, item: int) -> None:
        self.item = item
        self._random = random.Random(f"{seed}:{experiment}:{item}")
        self._used: set[str] = set()

    def below(self, limit: int) -> int:
        return int(self._random.random() * limit)

    def shuffled(self, values: Iterable[T]) -> list[T]:
        return sorted(values, key=lambda _: self._random.random())

    def words(self, count: int) -> list[str]:
        """Return nonsense words of three syllables, none of which this item has had before."""
        found: list[str] = []
        while len(found) < count:
            word = "".join(part[self.below(len(part))] for part in (_CONSONANTS, _VOWELS) * 3)
            found += [word] * (word not in self._used)
            self._used.add(word)
        return found

    def options(self, target: T, others: Sequence[T]) -> list[T]:
        """The target takes each of the four places in turn, so no fixed choice beats chance."""
        options = self.shuffled(others)
        options.insert(self.item % 4, target)
        return options
