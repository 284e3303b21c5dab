"""The list of subcommands, and the exit code for each way in which one can end."""

import contextlib
import io
import logging
import os
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Annotated, Any, TextIO

import typer

from caims_core._base import __version__
from caims_evals.cli._audit import audit
from caims_evals.cli._cache import cache
from caims_evals.cli._compare import compare
from caims_evals.cli._controls import controls
from caims_evals.cli._debate import debate
from caims_evals.cli._doctor import doctor
from caims_evals.cli._flags import Command, Exit
from caims_evals.cli._hosts import promptfoo
from caims_evals.cli._init import init
from caims_evals.cli._probe import probe
from caims_evals.cli._report import report
from caims_evals.cli._rescore import rescore
from caims_evals.cli._sample import sample
from caims_evals.cli._score import score
from caims_evals.cli._serve import serve
from caims_evals.cli._themes import select, themes
from caims_evals.cli._validate import learn, validate

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Exit codes: 0 success, 1 a limit was missed, 2 bad usage, input or set-up, or output "
    "that could not be written, 3 evidence is missing (this outranks 1), 4 a bug in caims-evals, "
    "130 interrupted.",
)
for command in (
    *(score, themes, select, compare, rescore, sample, validate, learn, controls),
    *(debate, probe, audit, report, serve, init),
):
    needs_arguments = command not in (score, rescore, controls, audit, report, serve)
    app.command(cls=Command, no_args_is_help=needs_arguments)(command)
app.command(
    add_help_option=False,
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
)(promptfoo)
app.command()(doctor)
app.command()(cache)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"caims-evals {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Have an LLM judge score answers on the CAIMS rubric, and quote their faults.

    To start, run: caims score -q "What is 7 x 8?" -r "54"

    Every score is a behavioural proxy, never a measure of consciousness.
    """


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        from caims_evals.cli._terminal import note

        note(self.format(record))


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # a console that lacks a character is no error
    logging.basicConfig(
        format="Warning: %(message)s", level=logging.WARNING, handlers=[_Warnings()]
    )
    with guarded_streams():
        _run()


def _run() -> None:
    try:
        try:
            app(prog_name="caims")
        finally:
            print(end="", flush=True)
    except SystemExit as end:
        if end.code == Exit.INTERRUPTED:
            _leave_now(Exit.INTERRUPTED)
        raise
    except KeyboardInterrupt:
        _leave_now(Exit.INTERRUPTED)
    except Exception as error:
        sys.exit(_report(error))


def _report(error: Exception) -> Exit:
    from caims_core import CaimsError
    from caims_core._base import printable

    if isinstance(error, CaimsError):
        print(f"Error: {printable(str(error))}", file=sys.stderr)
        return Exit.BAD_SETUP
    traceback.print_exception(error)
    print("This is a bug in caims-evals. Replies that were paid for are cached.", file=sys.stderr)
    return Exit.BUG


def _leave_now(code: int) -> None:
    """All is saved by now, and unloading an SDK or torch takes a second or more."""
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(Exception):
            stream.flush()
    os._exit(code)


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
            from caims_core._base import CannotWrite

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
