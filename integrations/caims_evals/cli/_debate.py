"""``caims debate``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from caims_evals.cli import _flags as flags

if TYPE_CHECKING:
    from caims_core.debate import Persona, Turn

_FORMATS = "expert-panel, devils-advocate, socratic, red-team or consensus."


def debate(
    topic: Annotated[str, Argument(metavar="TOPIC", show_default=False)],
    model: Annotated[
        str | None, Option("--model", metavar="NAME", help="Speaks for the personas.")
    ] = None,
    protocol: Annotated[str, Option("--format", metavar="FORMAT", help=_FORMATS)] = "expert-panel",
    rounds: Annotated[int, Option("--rounds", metavar="N", help="From 1 to 50.")] = 1,
    persona: Annotated[
        list[str] | None,
        Option("--persona", metavar="NAME[=MODEL]", help="Choose a speaker. Repeat it."),
    ] = None,
    personas: Annotated[
        Path | None, Option("--personas", metavar="FILE", help="A TOML file of your own.")
    ] = None,
    judge: flags.Judges = None,
    samples: flags.Samples = None,
    rubric: flags.Rubric = None,
    weights: flags.Weights = None,
    gate: flags.Gate = None,
    check_citations: flags.CheckCitations = None,
    strict_citations: flags.StrictCitations = None,
    tone: flags.Tone = None,
    concurrency: flags.Concurrency = None,
    rpm: flags.Rpm = None,
    max_cost: flags.MaxCost = None,
    no_cache: flags.NoCache = False,
    output: flags.Output = None,
    as_json: flags.Json = False,
) -> None:
    """Have personas debate a topic, and score every turn. To resume one, run it again."""
    given = locals() | {"batch": False}
    from dataclasses import replace
    from functools import partial

    from caims_core import ConfigError
    from caims_core._base.bridge import run_sync
    from caims_core._base.files import check_output, free_name
    from caims_core.debate._run import Arena
    from caims_evals.cli._exit import Exit
    from caims_evals.cli._judging import Judging
    from caims_evals.cli._page import deliver

    check_output(output, [str(personas)] if personas else [])
    judging = Judging(given)
    arena = Arena(topic, model, judging.scorer, protocol, rounds, _cast(persona or [], personas))
    control = replace(judging.spending, models=list(arena.models.values())).control(list)
    try:
        result = run_sync(
            partial(arena.run, control, lambda turn: None if as_json else _show(turn))
        )
    except (ConfigError, KeyboardInterrupt) as error:
        if arena.turns:
            kept = arena.result(str(error) or "it was interrupted.")
            deliver(kept, output=output and free_name(output), as_json=as_json)
        raise
    deliver(result, output=output, as_json=as_json)
    raise typer.Exit(
        Exit.UNSCORED if result.failure or result.scored < len(result.turns) else Exit.FINE
    )


def _show(turn: "Turn") -> None:
    from caims_core._base.words import printable

    if turn.verdict is None:
        title = f"Round {turn.round}: {turn.speaker}, {turn.move} ({turn.model})"
        body = "\n".join(f"  {line}" for line in turn.text.splitlines())
        print(printable(f"{title}\n{body}\n"), flush=True)


def _cast(chosen: list[str], file: Path | None) -> list["Persona"]:
    """With none chosen, a file's personas join the shipped ones."""
    from caims_core.debate import Persona
    from caims_core.debate._personas import CHAIR, shipped

    known: dict[str, dict[str, str]] = {name: {} for name in shipped("personas")}
    known |= _own(file) if file else {}
    entries = [entry.partition("=") for entry in chosen] or [(name, "", "") for name in known]
    cast = []
    for name, _, model in entries:
        fields = known.get(name := name.strip().lower(), {}) | ({"model": model} if model else {})
        cast.append(Persona(name=name, **fields))
    if CHAIR not in (one.name for one in cast):
        cast.append(Persona(name=CHAIR, **known[CHAIR]))
    return cast


def _own(file: Path) -> dict[str, dict[str, str]]:
    import tomllib

    from caims_core import ConfigError
    from caims_evals.readers.files import log_warning
    from caims_evals.readers.source import open_source

    with open_source(file, log_warning) as source:
        try:
            tables = tomllib.loads(source.text())
        except ValueError as error:
            raise ConfigError(f"{file} is not TOML: {error}.") from None
    for name, fields in tables.items():
        is_table = isinstance(fields, dict) and fields.keys() <= {"instructions", "model"}
        if not (is_table and all(isinstance(value, str) for value in fields.values())):
            raise ConfigError(f'{file}: [{name}] takes instructions = "..." and model = "...".')
    return {name.lower(): fields for name, fields in tables.items()}
