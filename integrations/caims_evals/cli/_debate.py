"""``caims debate``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from caims_evals.cli import _flags as flags

if TYPE_CHECKING:
    from caims_core.debate import Turn

_FORMATS = "expert-panel, devils-advocate, socratic, red-team or consensus."


@flags.grouped
def debate(
    *,
    topic: Annotated[str, Argument(metavar="TOPIC", help="What is debated.")],
    model: Annotated[
        str | None,
        Option("--model", metavar="NAME", help="The model that speaks for the personas."),
    ] = None,
    protocol: Annotated[str, Option("--format", metavar="FORMAT", help=_FORMATS)] = "expert-panel",
    rounds: Annotated[
        int, Option("--rounds", metavar="N", help="The number of rounds, from 1 to 50.")
    ] = 1,
    persona: Annotated[
        list[str] | None,
        Option("--persona", metavar="NAME[=MODEL]", help="Choose a speaker. Repeat it."),
    ] = None,
    personas: Annotated[
        Path | None,
        Option("--personas", metavar="FILE", help="A TOML file with your own personas."),
    ] = None,
    judging: flags.Judging,
    tone: flags.Tone = None,
    spending: flags.Spending,
    output: flags.Output = None,
    as_json: flags.Json = False,
) -> None:
    """Have personas debate a topic, and score every turn.

    If the judge fails, that turn is unscored. If a speaker fails, the debate ends and is saved as
    NAME.partial.json. Both give the exit code 3.

    Turns are cached, so the same command resumes or repeats a debate. For a new debate on the same
    topic, pass --no-cache.
    """

    from caims_core import ConfigError
    from caims_core._judge import is_unfinished
    from caims_core.debate._internal import Arena, named_cast
    from caims_evals.cli._flags import Exit
    from caims_evals.cli._judging import files_read, scorer_of
    from caims_evals.cli._page import check_outputs, deliver
    from caims_evals.readers.settings_files import read_personas

    check_outputs(inputs := files_read(judging, personas), output)
    scorer = scorer_of(judging, spending, tone=tone)
    cast = named_cast(persona or [], read_personas(personas) if personas else {})
    arena = Arena(topic, model, scorer, protocol, rounds, cast)
    try:
        result = arena.run(None if as_json else _show)
    except (ConfigError, KeyboardInterrupt) as error:
        if arena.turns:
            kept = arena.result(str(error) or "it was interrupted.")
            deliver(kept, output=output, inputs=inputs, as_json=as_json, is_whole=False)
        raise
    is_lacking = any(turn.verdict and is_unfinished(turn.verdict) for turn in result.turns)
    is_whole = bool(result.scored) and not (result.failure or is_lacking)
    deliver(result, output=output, inputs=inputs, as_json=as_json, is_whole=is_whole)
    raise typer.Exit(
        Exit.UNSCORED if result.failure or result.scored < len(result.turns) else Exit.FINE
    )


def _show(turn: "Turn") -> None:
    from caims_core._base import printable

    if turn.verdict is None:
        title = f"Round {turn.round}: {turn.speaker}, {turn.move} ({turn.model})"
        body = "\n".join(f"  {line}" for line in turn.text.splitlines())
        print(printable(f"{title}\n{body}\n"), flush=True)
