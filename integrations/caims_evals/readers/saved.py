"""Saved verdicts and analyses, in our own files or inside a host's."""

from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import closing, suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any, cast

from pydantic import ValidationError

from caims_core import Failure, Interaction, Usage, Verdict
from caims_core._base import Analysis, IdMaker, InputError, Row, Source, open_source
from caims_core._judge import NOT_RUN, unscored
from caims_core._runs import parse_verdict
from caims_core.audit import Audit
from caims_core.audit._internal import Audits
from caims_core.debate import Debate
from caims_core.probes import ProbeResult
from caims_core.trust import Comparison, ControlsResult, Learning, Themes, Validation
from caims_evals.readers.columns import Columns
from caims_evals.readers.files import Location, distinct_rows, log_warning, reading
from caims_evals.readers.record import Record, numbered
from caims_evals.readers.shapes import Held, held_in, is_verdict, record_of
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
        lost_row = Interaction(question="", response="", id=name)
        yield unscored(lost_row, model.provenance, Failure(kind=NOT_RUN, message=ENDED_EARLY))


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


_KINDS: dict[str, type[Analysis]] = {
    kind.model_fields["kind"].default: kind
    for kind in (
        ControlsResult,
        Comparison,
        Validation,
        Learning,
        Themes,
        Debate,
        ProbeResult,
        Audit,
        Audits,
    )
}


def saved_result(path: Location) -> Analysis | Iterator[Verdict]:
    """The file is read once, as a pipe must be, and verdicts are not held in memory."""
    results = _results(path)
    if isinstance(first := next(results), Verdict):
        return cast(Iterator[Verdict], chain([first], results))
    if not (rest := list(results)):
        return first
    if len(audits := [one for one in (first, *rest) if isinstance(one, Audit)]) <= len(rest):
        raise InputError(f"{path} holds {len(rest) + 1} results. Give each its own file.")
    return Audits(audits=tuple(audits))


def _results(path: Location) -> Iterator[Analysis | Verdict]:
    with open_source(path, log_warning) as source:
        rows = saved_rows(source)
        first = list(islice(rows, 1))
        if first and is_ours(first[0].value) and first[0].value["kind"] != "verdict":
            yield from (_analysis(source, row) for row in chain(first, rows))
        else:
            yield from verdicts_in(source, chain(first, rows))


def _analysis(source: Source, row: Row) -> Analysis:
    with reading(source, row, any_size=True):
        if not is_ours(row.value) or row.value["kind"] == "verdict":
            raise InputError("it is of another kind than the first. Give each its own file.")
        return analysis_of(row.value)


def analysis_of(saved: Mapping[str, Any]) -> Analysis:
    if str(name := saved["kind"]) not in _KINDS or saved["format"] != 1:
        found = f"kind {name!r}, format {saved['format']!r}"
        raise InputError(f"this version cannot read it ({found}). Upgrade caims-evals.")
    try:
        return _KINDS[name].model_validate(saved)
    except ValidationError as error:
        fault = error.errors()[0]
        where = ".".join(map(str, fault["loc"]))
        raise InputError(f"it is damaged ({where}: {fault['msg']}). Save it again.") from None
