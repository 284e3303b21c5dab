"""Standard output and error, for which a full disk or a closed pipe is never a missed threshold."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any, TextIO


class _Stream:
    """Click and Rich would each turn a closed pipe into the exit code 1."""

    def __init__(self, stream: TextIO, *, is_needed: bool) -> None:
        self._stream, self._is_needed = stream, is_needed

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        self._try(self._stream.write, text)
        return len(text)

    def flush(self) -> None:
        self._try(self._stream.flush)

    def _try(self, action: Callable[..., object], *arguments: str) -> None:
        try:
            action(*arguments)
        except OSError as error:
            from caims_core._base.files import CannotWrite

            with suppress(OSError):  # or Python would fail on the same bytes again as it exits
                os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())
            if self._is_needed:
                raise CannotWrite(f"Cannot write to standard output: {error.strerror}.") from None


@contextmanager
def guarded_streams() -> Iterator[None]:
    out: Any = sys.stdout and _Stream(sys.stdout, is_needed=True)
    errors: Any = sys.stderr and _Stream(sys.stderr, is_needed=False)
    with redirect_stdout(out), redirect_stderr(errors):
        yield
