"""Chooses the judge: the ``judge`` argument, then the grader role, then the settings."""

from collections.abc import Hashable, Sequence

from inspect_ai.model import Model, model_roles

from caims_core import ChatModel, Rubric, Settings
from caims_core._engine.panel import Panel
from caims_core._engine.run import Run
from caims_evals._common.options import judge_list, panel_for
from caims_evals.inspect_ai._model import InspectModel

Judge = str | Model | ChatModel
_HOW_TO_NAME_ONE = "Pass --model-role grader=MODEL or caims(judge=NAME)"


class JudgeChoice:
    """Roles are bound only once a task runs, so the choice is made then."""

    def __init__(self, given: Sequence[Judge], settings: Settings, rubric: Rubric) -> None:
        self._given, self._settings, self._rubric = list(given), settings, rubric
        self._panels: list[tuple[list[Judge], Panel]] = []
        self.host_run: Hashable = object()
        """Whose budget it draws on: an eval's, once one has started, and else its own."""
        if self._given:
            self.panel()

    def run(self, subject: str | None = None) -> Run:
        panel = self.panel()
        return Run(panel, panel.runtime.quota(self._settings, self.host_run), subject=subject)

    def panel(self) -> Panel:
        judges = self._given or judge_list(model_roles().get("grader"))
        for known, panel in self._panels:
            if known == judges:
                return panel
        wrapped = [InspectModel(j, self._settings) if isinstance(j, Model) else j for j in judges]
        panel = panel_for(wrapped, self._settings, self._rubric, _HOW_TO_NAME_ONE)
        panel.check()
        self._panels.append((judges, panel))
        return panel
