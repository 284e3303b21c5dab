"""Where a run's verdicts go: the output files, standard output, the summary and the gates."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

from caims_core import ConfigError, Verdict
from caims_core._base import RESULTS, CannotWrite
from caims_core._judge import is_unfinished
from caims_core._runs import (
    FailedRows,
    Limits,
    ResultsFile,
    RunGate,
    results_file,
    run_footer,
    run_page,
    summary_caveats,
)
from caims_core.report._junit import Case, JUnit, case_of, check_cases
from caims_core.report._markdown import as_comment
from caims_evals.cli import _flags as flags
from caims_evals.cli._flags import Exit
from caims_evals.cli._gates import exit_code
from caims_evals.cli._page import check_outputs, save_junit
from caims_evals.cli._terminal import note
from caims_evals.readers.columns import field_named


def check_destinations(outputs: flags.Outputs, sources: Sequence[str]) -> None:
    check_outputs(sources, outputs.output, RESULTS, outputs.junit)
    if outputs.as_json and outputs.markdown:
        raise ConfigError("--json and --markdown both take standard output. Use -o for the JSON.")


class Results:
    """``fields`` are the names in the rows' metadata."""

    def __init__(self, outputs: flags.Outputs, limits: Limits, fields: Iterable[str]) -> None:
        self._group_by = outputs.group_by and field_named(outputs.group_by, fields, "--group-by")
        if limits.group_pass_rate is not None and not self._group_by:
            raise ConfigError("--min-group-pass-rate needs --group-by FIELD.")
        self._outputs, self._gate = outputs, RunGate(limits, self._group_by)
        self.kept = [self._group_by] if self._group_by else []
        """The metadata that stays under ``--no-text``."""
        self._fields = self.kept if outputs.no_text else fields
        self._failed = FailedRows(self._gate.summary, self._group_by)
        self._unfinished = 0
        self._file: ResultsFile | None = None
        self._junit: JUnit | None = None

    @contextmanager
    def saving(self, sources: Sequence[str], total: int) -> Iterator[None]:
        self._junit = JUnit(self._outputs.junit) if self._outputs.junit else None
        try:
            with results_file(
                self._outputs.output, sources, total, self._fields, self._is_whole
            ) as self._file:
                yield
        except BaseException:
            with suppress(CannotWrite):
                self._save_junit(total)
            raise
        self._save_junit(total)

    def add(self, verdict: Verdict) -> None:
        if self._file:
            self._file.write(verdict)

        self._gate.add(verdict)
        self._unfinished += is_unfinished(verdict)
        if self._junit:
            self._junit.add(case_of(verdict, self._gate.limits))
        if self._outputs.markdown:
            self._failed.add(verdict)
        if self._outputs.as_json:
            print(verdict.model_dump_json(ensure_ascii=True), flush=True)

    def finish(self, remarks: Sequence[str] = ()) -> Exit:
        checks, remarks = list(self._gate.checks()), [*self._gate.remarks(), *remarks]
        summary = self._gate.summary
        groups = (self._group_by, self._gate.groups) if self._group_by else None
        if self._outputs.as_json:
            for line in (*remarks, *(check.sentence for check in checks)):
                note(line)
        elif self._outputs.markdown:
            body = [*run_page(summary, groups), *self._failed.page()]
            print(as_comment(checks, body, run_footer(summary, remarks)))
        else:
            from caims_evals.cli._show import show_run

            show_run(summary, groups, remarks, checks)
        return exit_code(checks)

    def _is_whole(self) -> bool:
        """A run that exits with 0 is, or the next step would read the file of an earlier one."""
        summary, allowance = self._gate.summary, self._gate.limits.allowance
        return bool(summary.scored) and allowance.allows(self._unfinished, summary.rows)

    def _save_junit(self, total: int) -> None:
        """Rows that have no verdict to make a test of must not leave the file all green."""
        if self._junit is None:
            return
        summary, checks = self._gate.summary, list(self._gate.checks())
        if (rest := total - summary.rows) > 0:
            self._junit.add(Case("the rest", "error", f"The run stopped with {rest:,} rows to go."))
            checks = []
        elif summary.skipped.rows and exit_code(checks) == Exit.UNSCORED:
            message = f"Rows skipped as invalid: {summary.skipped.rows:,}."
            self._junit.add(Case("skipped rows", "error", message))
        if self._gate.limits.group_pass_rate is not None and checks:
            for case in check_cases(checks):
                self._junit.add(case)
        save_junit(self._junit, "score", checks, summary_caveats(summary))
