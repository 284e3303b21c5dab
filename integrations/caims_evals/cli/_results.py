"""Where a run's verdicts go: the output file, standard output, the summary and the gates."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from caims_core import ConfigError, Verdict
from caims_core._scoring.groups import OWN_FIELDS, group_of
from caims_core._scoring.redaction import without_text
from caims_core._scoring.summary import Means, Summary
from caims_evals.cli._exit import Exit
from caims_evals.cli._gates import Gates
from caims_evals.cli._output import ResultsFile
from caims_evals.cli._terminal import note
from caims_evals.readers.columns import listed, plain


def field_named(wanted: str, fields: Iterable[str], flag: str) -> str:
    """Return the metadata field that a flag means, whatever its case and spacing."""
    known = [*fields, *OWN_FIELDS]
    if wanted in known or wanted.partition(".")[0] in known:
        return wanted
    if found := next((name for name in known if plain(name) == plain(wanted)), None):
        return found
    raise ConfigError(f"{flag}: no row has the field {wanted!r}. They have: {listed(known)}.")


class Results:
    def __init__(
        self,
        file: ResultsFile | None,
        gates: Gates,
        group_by: str | None,
        *,
        as_json: bool,
        no_text: bool,
    ) -> None:
        self._file, self._gates, self._group_by = file, gates, group_by
        self._as_json, self._no_text = as_json, no_text
        self._summary = Summary()
        self._groups: dict[str, Means] = defaultdict(Means)

    def add(self, verdict: Verdict) -> None:
        if self._group_by:
            self._groups[group_of(verdict, self._group_by)].add(verdict)
        if self._no_text:
            verdict = without_text(verdict, metadata=[self._group_by] if self._group_by else ())
        if self._file:
            self._file.write(verdict)
        self._summary.add(verdict)
        self._gates.add(verdict)
        if self._as_json:
            print(verdict.model_dump_json(ensure_ascii=True), flush=True)

    def finish(self, remarks: Sequence[str] = ()) -> Exit:
        code, limits = self._gates.outcome(self._summary)
        remarks = [*remarks, *self._gates.remarks()]
        if self._as_json:
            for line in (*remarks, *(sentence for _, sentence in limits)):
                note(line)
        else:
            from caims_evals.cli._show import show_run

            groups = (self._group_by, self._groups) if self._group_by else None
            show_run(self._summary, groups, remarks, limits)
        return code
