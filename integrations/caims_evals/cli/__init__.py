"""The ``caims`` command. Each subcommand imports what it needs when it runs, so help is quick."""

from caims_evals.cli._app import main

__all__ = ["main"]
