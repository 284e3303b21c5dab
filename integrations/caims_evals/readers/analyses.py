"""Any saved result: a run of verdicts, or one of the analyses."""

from collections.abc import Iterator, Mapping
from itertools import chain, islice
from typing import Any, cast

from pydantic import ValidationError

from caims_core import Verdict
from caims_core._base.analysis import Analysis
from caims_core._base.errors import InputError
from caims_core.audit._result import Audit, Audits
from caims_core.debate import Debate
from caims_core.probes import ProbeResult
from caims_core.trust import Comparison, ControlsResult, Validation
from caims_evals.readers.files import Location, log_warning, reading
from caims_evals.readers.saved import saved_rows, verdicts_in
from caims_evals.readers.source import Row, Source, open_source
from caims_evals.readers.wrappers import is_ours

_KINDS: dict[str, type[Analysis]] = {
    kind.model_fields["kind"].default: kind
    for kind in (ControlsResult, Comparison, Validation, Debate, ProbeResult, Audit, Audits)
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
