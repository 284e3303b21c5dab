"""The list of subcommands, and the exit code for each way in which one can end."""

import contextlib
import io
import logging
import os
import sys
import traceback
from typing import Annotated

import typer

from caims_core._base.version import __version__
from caims_evals.cli._audit import audit
from caims_evals.cli._cache import cache
from caims_evals.cli._compare import compare
from caims_evals.cli._controls import controls
from caims_evals.cli._debate import debate
from caims_evals.cli._doctor import doctor
from caims_evals.cli._exit import Exit
from caims_evals.cli._init import init
from caims_evals.cli._probe import probe
from caims_evals.cli._promptfoo import promptfoo
from caims_evals.cli._report import report
from caims_evals.cli._rescore import rescore
from caims_evals.cli._sample import sample
from caims_evals.cli._score import score
from caims_evals.cli._serve import serve
from caims_evals.cli._streams import guarded_streams
from caims_evals.cli._validate import validate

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
app.command()(score)
app.command()(rescore)
app.command()(controls)
app.command(no_args_is_help=True)(compare)
app.command(no_args_is_help=True)(sample)
app.command(no_args_is_help=True)(validate)
app.command(no_args_is_help=True)(debate)
app.command(no_args_is_help=True)(probe)
app.command()(audit)
app.command()(report)
app.command()(serve)
app.command(no_args_is_help=True)(init)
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
    from caims_core._base.words import printable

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
