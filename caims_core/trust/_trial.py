"""Validates a judge by scoring the labelled rows anew, and tells what a change to it did."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from operator import attrgetter
from statistics import fmean
from typing import Any

from caims_core._base.errors import ConfigError, InputError
from caims_core._base.interaction import Interaction
from caims_core._judge.figures import figures_of
from caims_core._judge.parts import Provenance
from caims_core._judge.scorer import Scorer
from caims_core._judge.verdict import Verdict
from caims_core._models.caller import Outcome
from caims_core._models.plan import Plan, plan_of
from caims_core._models.protocol import Reply, Usage, total_usage
from caims_core.trust._again import AFRESH, ScoreRows, judges_of, rows_again, scorer_like
from caims_core.trust._confusion import (
    JudgeFigures,
    change_of,
    confusion_of,
    effect_of,
    is_usable,
    judge_passes,
)
from caims_core.trust._joining import Joined
from caims_core.trust._labels import Labels
from caims_core.trust._validation import NOT_THE_RUN, Validation, corrected_rate, validation_of

_AGAINST_SAVED = (
    "There are no labels, so the saved verdicts stand in for them. This is agreement with those "
    "verdicts, and not accuracy."
)


class LabelledRows:
    """``saved`` holds an earlier verdict on every row, if there is one."""

    def __init__(
        self,
        scorer: Scorer,
        rows: Sequence[Interaction],
        joined: Joined,
        saved: Sequence[Verdict] | None = None,
    ) -> None:
        labelled = [n for n, value in enumerate(joined.labels.values) if value is not None]
        self._places = places = [
            n
            for n in labelled
            if not scorer.has_learned_from(rows[n])
            if not (saved and saved[n].saw_own_label and saved[n].provenance.rules)
        ]
        if not places:
            raise InputError("The rules were learned from every labelled row. Label other rows.")
        self.rows, self._all, self._saved = [rows[n] for n in places], joined, saved
        self._learned, self._is_sample = len(labelled) - len(places), len(labelled) < len(rows)
        self._joined = replace(
            joined,
            labels=replace(joined.labels, values=[joined.labels.values[n] for n in places]),
            notes={new: joined.notes.get(old, "") for new, old in enumerate(places)},
        )
        self._replies: dict[str, list[Reply]] = defaultdict(list)
        self._what, self._before = self._without_change(scorer)
        # A sample was drawn by the saved verdicts, so the cached replies behind those are biased.
        is_biased = saved and self._is_sample and set(self._what) <= {"the judge"}
        self._after = scorer.for_run(
            hide_own_labels=True, on_outcome=self._note, first_sample=AFRESH if is_biased else 0
        )

    def plan(self, *, in_batches: bool) -> Plan:
        before = self._before.calls(self._rows_before()) if self._before else ()
        calls = chain(self._after.calls(self.rows), before)
        return plan_of(self._after.caller, calls, in_batches=in_batches)

    def validate(self, score: ScoreRows, label: str, threshold: float | None) -> Validation:
        verdicts = score(self._after, self.rows)
        result = validation_of(verdicts, self._joined, label, threshold)
        learned = f"Rows left out because the rules were learned from them: {self._learned:,}."
        changes: dict[str, Any] = {"caveats": (*[learned] * bool(self._learned), *result.caveats)}
        changes["saw_own_label"] = result.saw_own_label + self._learned
        if result.confusion is None:
            return result.model_copy(update=changes)
        good, in_use = (
            dict(enumerate(map(bool, self._joined.labels.values))),
            result.confusion.threshold,
        )
        changes["judges"] = tuple(self._judges(verdicts, good, in_use))
        if self._all.is_saved_verdicts:
            changes |= {"against_saved": True, "failure_rate": None, "recommended_threshold": None}
            return result.model_copy(
                update=changes | {"caveats": (_AGAINST_SAVED, *result.caveats)}
            )
        if self._what:
            before = score(self._before, self._rows_before()) if self._before else self._earlier()
            changes["change"] = change = change_of(before, verdicts, good, in_use, self._what)
            if self._after.settings.precedents:
                changes["precedents"] = effect_of(change, sum(bool(v.precedents) for v in verdicts))
            if self._is_sample and not self._before:
                changes["caveats"] += (
                    "The earlier judging could not be repeated, so the saved verdicts stand for "
                    "it. The sample was drawn by those, which makes noise look like mending.",
                )
        return result.model_copy(update=changes | self._failure_rate(in_use))

    def _without_change(self, scorer: Scorer) -> tuple[list[str], Scorer | None]:
        """Name what is being tried. The scorer is None where the saved verdicts can be used."""
        if self._saved is None:
            unset = {"precedents": (), "rules": None}
            tried = {name: none for name, none in unset.items() if getattr(scorer.settings, name)}
            return [f"the {name}" for name in tried], scorer.changed(**tried) if tried else None
        old, new = self._saved[0].provenance, scorer.provenance
        what = [f"the {name}" for name, read in _CHANGES.items() if read(old) != read(new)]
        what += ["the criteria"] * bool(scorer.settings.criteria)
        if what and self._is_sample and not (old.precedents_hash or self._all.is_saved_verdicts):
            with suppress(ConfigError):
                judges = judges_of(old) if "the judge" in what else scorer.models
                before = scorer_like(self._saved, scorer.settings, judges=judges or ["unknown"])
                if "the judge" in what:
                    before.check()
                return what, before.for_run(scorer.quota, first_sample=AFRESH)
        return what, None

    def _earlier(self) -> list[Verdict]:
        return [self._saved[n] for n in self._places] if self._saved else []

    def _rows_before(self) -> list[Interaction]:
        return rows_again(self._earlier()) or self.rows

    def _note(self, judge: str, outcome: Outcome[Any]) -> None:
        if outcome.reply is not None:
            self._replies[judge].append(outcome.reply)

    def _judges(
        self, verdicts: Sequence[Verdict], good: Mapping[int, bool], threshold: float
    ) -> Iterator[JudgeFigures]:
        names = [model.name for model in self._after.models]
        panels = {name: [name] for name in names} | ({"the panel": names} if names[1:] else {})
        for title, judges in panels.items():
            own = [_as_read_by(verdict, judges) for verdict in verdicts]
            rows = [
                (judge_passes(v, threshold), good[n]) for n, v in enumerate(own) if is_usable(v)
            ]
            replies = [reply for name in judges for reply in self._replies[name]]
            cost = total_usage(reply.usage or Usage() for reply in replies).cost_usd
            times = [reply.seconds for reply in replies if reply.seconds is not None]
            scale = 1000 / len(rows) if rows else 0
            waited = fmean(times) * len(replies) / self._after.quota.concurrency if times else None
            yield JudgeFigures(
                judge=title,
                confusion=confusion_of(rows, threshold),
                unscored=len(own) - len(rows),
                cost_per_1000=cost * scale if rows and cost is not None else None,
                seconds_per_1000=waited * scale if rows and waited is not None else None,
            )

    def _failure_rate(self, threshold: float) -> dict[str, Any]:
        if not self._is_sample:
            return {}
        if self._saved is None:
            unknown = {"failure_rate": None, "failure_rate_reason": NOT_THE_RUN}
            return unknown if self._all.thresholds else {}
        fields = corrected_rate(self._saved, self._all, threshold)
        if rate := fields["failure_rate"]:
            fields["failure_rate"] = rate.model_copy(update={"of_saved_run": True})
        return fields


_CHANGES: dict[str, Callable[[Provenance], object]] = {
    "judge": lambda one: sorted(judge.name for judge in one.judges),
    "effort": attrgetter("effort"),
    "rubric": attrgetter("rubric", "scoring_hash"),
    "scope": attrgetter("scope"),
    "policy": attrgetter("policy_hash"),
    "rules": attrgetter("rules_hash"),
    "precedents": attrgetter("precedents_hash"),
}


def _as_read_by(verdict: Verdict, judges: Collection[str]) -> Verdict:
    """Return the verdict that these judges would have given without the others."""
    readings = [one for one in verdict.readings if one.judge in judges]
    failures = tuple(one for one in verdict.failures if one.judge in judges)
    scoring = verdict.provenance.scoring
    figures = figures_of(readings, scoring, verdict.citations) if readings else {"readings": ()}
    return verdict.model_copy(update=figures | {"failures": failures})


def saved_as_labels(verdicts: Sequence[Verdict], threshold: float | None) -> Joined:
    mark = verdicts[0].provenance.scoring.pass_mark if threshold is None else threshold
    values = [float(judge_passes(one, mark)) if is_usable(one) else None for one in verdicts]
    return Joined(
        Labels("labels", values, "what the saved verdicts say"), {}, is_saved_verdicts=True
    )
