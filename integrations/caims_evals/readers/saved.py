"""Our verdicts, from a results file or from inside a host's own output."""

from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from caims_core import Failure, Interaction, Verdict
from caims_core._base.errors import InputError
from caims_core._base.interaction import IdMaker
from caims_core._models.protocol import Usage
from caims_core._scoring.missing import not_run, unscored
from caims_core._scoring.results import parse_verdict
from caims_evals.readers.columns import Columns
from caims_evals.readers.files import Location, distinct_rows, log_warning, reading
from caims_evals.readers.record import Record, numbered
from caims_evals.readers.shapes import Held, held_in, is_verdict, record_of
from caims_evals.readers.source import Row, Source, open_source
from caims_evals.readers.syntax import Unrecognised
from caims_evals.readers.wrappers import is_ours

ENDED_EARLY = "The run that wrote this log ended before this row."
_FIX = "Give the JSON Lines that `caims score -o` saved, or a host's output with our scorer in it."


def saved_verdicts(path: Location) -> Generator[Verdict, None, None]:
    """Yield a file's verdicts. A host's row that lost its verdict gives an unscored one."""
    with open_source(path, log_warning) as source:
        yield from verdicts_in(source, saved_rows(source))


def saved_rows(source: Source) -> Iterator[Row]:
    """A table has none, so it gets no advice about its columns."""
    try:
        yield from distinct_rows(source, Columns(), tables=False)
    except Unrecognised:
        if not source.start.strip():
            raise InputError(f"{source.name} is empty. {_FIX}") from None


def verdicts_in(source: Source, rows: Iterable[Row]) -> Iterator[Verdict]:
    model: Verdict | None = None
    is_results_file = False
    lost: list[tuple[str, Interaction]] = []
    seen = Counter[str]()
    for row in rows:
        if isinstance(row.value, Record):
            break
        with reading(source, row, any_size=is_ours(row.value)):
            if not isinstance(row.value, Mapping):
                raise InputError(f"not a verdict. {_FIX}")
            held, is_own = held_in(row.value), is_verdict(row.value)
            verdicts = [parse_verdict(data, "its verdict") for data in held.verdicts]
            if not is_own:
                verdicts = [_as_hosted(verdict, held, seen) for verdict in verdicts]
            source.not_run += held.not_run
            if not verdicts and held.lost:
                lost.append((held.lost, _interaction(row.value, held, row.place)))
            elif not verdicts and is_results_file:
                raise InputError(f"not a verdict. {_FIX}")
        if model is None and verdicts:
            model, is_results_file = verdicts[0], is_own
        while model is not None and lost:
            yield _unscored(model, *lost.pop(0), seen)
        yield from verdicts
    if model is None:
        failed = f" Its first row failed: {lost[0][0][:300]}" if lost else ""
        raise InputError(f"{source.name} holds no verdict. {_FIX}{failed}")
    for name in source.not_run:
        yield not_run(Interaction(question="", response="", id=name), model.provenance, ENDED_EARLY)


def holds_verdicts(path: Location) -> bool:
    """A pipe can be read only once, so it is taken to hold answers."""
    with suppress(InputError), closing(saved_verdicts(path)) as verdicts:
        return Path(path).is_file() and next(verdicts, None) is not None
    return False


def _as_hosted(verdict: Verdict, held: Held, seen: Counter[str]) -> Verdict:
    """A host scores each row alone, so repeats have yet to be counted."""
    if (interaction := verdict.interaction) is None:
        return verdict
    name = numbered(held.identity.get("id", verdict.id), seen)
    tags = held.identity.get("metadata", {}) | interaction.metadata
    changes = held.identity | {"id": name, "metadata": tags}
    return verdict.model_copy(
        update={"id": name, "interaction": interaction.model_copy(update=changes)}
    )


def _interaction(row: Mapping[str, Any], held: Held, place: str) -> Interaction:
    with suppress(InputError):
        return IdMaker().identify(record_of(row, Columns()).interaction())
    return Interaction(**{"question": "", "response": "", "id": place} | held.identity)


def _unscored(model: Verdict, why: str, interaction: Interaction, seen: Counter[str]) -> Verdict:
    row = interaction.model_copy(update={"id": numbered(str(interaction.id), seen)})
    failure = Failure(kind="no_verdict", message=" ".join(why.split())[:400])
    return unscored(row, model.provenance, failure).model_copy(update={"usage": Usage()})
