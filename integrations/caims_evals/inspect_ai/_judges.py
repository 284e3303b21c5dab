"""Chooses the judge: the ``judge`` argument, then the grader role, then the settings."""

from collections.abc import Sequence

from inspect_ai.model import Model, model_roles

from caims_core import ChatModel, Rubric, Scorer, Settings
from caims_core._models.names import configured_judges, no_judge
from caims_evals._common.options import judge_list
from caims_evals.inspect_ai._model import InspectModel

Judge = str | Model | ChatModel


class JudgeChoice:
    """Roles are bound only once a task runs, so the choice is made then."""

    def __init__(self, given: Sequence[Judge], settings: Settings, rubric: Rubric) -> None:
        self._given, self._settings, self._rubric = list(given), settings, rubric
        self._scorers: list[tuple[list[Judge], Scorer]] = []
        if self._given:
            self.scorer()

    def scorer(self) -> Scorer:
        graders = judge_list(model_roles().get("grader"))
        judges: list[Judge] = [*(self._given or graders or configured_judges(self._settings))]
        if not judges:
            raise no_judge("Pass --model-role grader=MODEL or caims(judge=NAME)")
        for known, scorer in self._scorers:
            if known == judges:
                return scorer
        wrapped = [InspectModel(j, self._settings) if isinstance(j, Model) else j for j in judges]
        scorer = Scorer(wrapped, rubric=self._rubric, settings=self._settings)
        scorer._check()
        self._scorers.append((judges, scorer))
        return scorer
