"""Chooses the judge: the ``judge`` argument, then the grader role, then the settings."""

from collections.abc import Hashable, Sequence

from inspect_ai.model import Model, model_roles

from caims_core import ChatModel, Rubric, Scorer, Settings
from caims_core._models import shared_quota
from caims_evals._common.options import judge_list, scorer_for
from caims_evals.inspect_ai._model import InspectModel

Judge = str | Model | ChatModel
_HOW_TO_NAME_ONE = "Pass --model-role grader=MODEL or caims(judge=NAME)"


class JudgeChoice:
    """Roles are bound only once a task runs, so the choice is made then."""

    def __init__(self, given: Sequence[Judge], settings: Settings, rubric: Rubric) -> None:
        self._given, self._settings, self._rubric = list(given), settings, rubric
        self._scorers: list[tuple[list[Judge], Scorer]] = []
        self.host_run: Hashable = object()
        """Whose budget it draws on: an eval's, once one has started, and else its own."""
        if self._given:
            self.scorer()

    def for_run(self, subject: str | None = None) -> Scorer:
        quota = shared_quota(self._settings, self.host_run)
        return self.scorer().for_run(quota, subject=subject)

    def scorer(self) -> Scorer:
        judges = self._given or judge_list(model_roles().get("grader"))
        for known, scorer in self._scorers:
            if known == judges:
                return scorer
        wrapped = [InspectModel(j, self._settings) if isinstance(j, Model) else j for j in judges]
        scorer = scorer_for(wrapped, self._settings, self._rubric, _HOW_TO_NAME_ONE)
        scorer.check()
        self._scorers.append((judges, scorer))
        return scorer
