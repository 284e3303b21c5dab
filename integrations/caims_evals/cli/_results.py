"""Where a run's verdicts go: the output file, standard output, the summary and the gates."""

from collections import defaultdict
from collections.abc import Sequence

from caims_core import Verdict
from caims_core._scoring.gate import Gate
from caims_core._scoring.groups import group_of
from caims_core._scoring.limits import Limits
from caims_core._scoring.summary import Means
from caims_core.report._results_file import ResultsFile
from caims_evals.cli._exit import Exit
from caims_evals.cli._gates import exit_code
from caims_evals.cli._terminal import note


class Results:
    def __init__(
        self, file: ResultsFile | None, limits: Limits, group_by: str | None, *, as_json: bool
    ) -> None:
        self._file, self._gate, self._group_by = file, Gate(limits), group_by
        self._as_json = as_json
        self._groups: dict[str, Means] = defaultdict(lambda: Means(limits))

    def add(self, verdict: Verdict) -> None:
        if self._group_by:
            self._groups[group_of(verdict, self._group_by)].add(verdict)
        if self._file:
            self._file.write(verdict)
        self._gate.add(verdict)
        if self._as_json:
            print(verdict.model_dump_json(ensure_ascii=True), flush=True)

    def finish(self, remarks: Sequence[str] = ()) -> Exit:
        checks, remarks = list(self._gate.checks()), [*remarks, *self._gate.remarks()]
        if self._as_json:
            for line in (*remarks, *(check.sentence for check in checks)):
                note(line)
        else:
            from caims_evals.cli._show import show_run

            groups = (self._group_by, self._groups) if self._group_by else None
            show_run(self._gate.summary, groups, remarks, checks)
        return exit_code(checks)
