"""Runs the ``caims`` command in this process, which spares each test the SDKs' import."""

import contextlib
import io
import logging
import sys
from subprocess import CompletedProcess

from caims_evals.cli import main
from support import strict_json


def caims(*arguments, stdin=b""):
    out, err, root = io.StringIO(), io.StringIO(), logging.getLogger()
    before = sys.argv, sys.stdin, root.handlers
    sys.argv, root.handlers = ["caims", *map(str, arguments)], []
    sys.stdin = io.TextIOWrapper(io.BytesIO(stdin))
    try:
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            main()
    except SystemExit as end:
        assert end.code != 4, err.getvalue()
        return CompletedProcess(arguments, end.code or 0, out.getvalue(), err.getvalue())
    finally:
        sys.argv, sys.stdin, root.handlers = before


def printed(result):
    """The JSON on each line of standard output."""
    return [strict_json(line) for line in result.stdout.splitlines()]
