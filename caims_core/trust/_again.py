"""Sets saved rows up to be judged again, as they were judged before."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from caims_core._base.errors import ConfigError, InputError
from caims_core._base.interaction import Interaction
from caims_core._base.page import Analysis
from caims_core._base.rules import Rules
from caims_core._base.settings import Settings
from caims_core._judge.parts import NO_TEXT_CAVEAT, Provenance
from caims_core._judge.rubric import SHIPPED, Rubric, prompt_hash_with, scoring_of, with_scoring
from caims_core._judge.scorer import Scorer
from caims_core._judge.verdict import Verdict
from caims_core._models.names import can_be_named

A = TypeVar("A", bound=Analysis)
AFRESH = 1000
"""The first sample's number, where a reading must not be the saved one from the cache."""
ScoreRows = Callable[[Scorer, Sequence[Interaction]], list[Verdict]]


def score_each(scorer: Scorer, rows: Sequence[Interaction]) -> list[Verdict]:
    return list(scorer.score_many(rows))


def judges_of(saved: Provenance) -> list[str] | None:
    """None leaves it to the settings: a host's own model cannot be set up from its name."""
    names = [judge.name for judge in saved.judges]
    return names if all(map(can_be_named, names)) else None


def scorer_like(
    verdicts: Sequence[Verdict], settings: Settings, given: Collection[str] = (), judges: Any = None
) -> Scorer:
    """Return the scorer of these verdicts. Only the settings that are ``given`` change it."""
    first = next((one for one in verdicts if one.readings), verdicts[0])
    saved = first.provenance
    if saved.policy_hash and saved.policy is None and "policy" not in given:
        raise InputError(
            "These rows were judged under a policy that they do not hold. Pass --policy."
        )
    asked = Counter([one.judge for one in first.readings] + [one.judge for one in first.failures])
    kept = {
        "scope": saved.scope,
        "effort": saved.effort,
        "policy": saved.policy,
        "rules": Rules(rules=saved.rules) if saved.rules else None,
        "samples": max(asked.values(), default=1),
        "check_citations": first.citations is not None,
        "strict_citations": saved.scoring.strict_citations,
        "criteria": (),
        "precedents": (),
        "weights": None,
        "gate": None,
        "tone": False,
    }
    settings = settings.model_copy(update={k: v for k, v in kept.items() if k not in given})
    rubric = None if "rubric" in given else _rubric_of(saved)
    return Scorer(judges or judges_of(saved), rubric=rubric, settings=settings)


def _rubric_of(saved: Provenance) -> Rubric:
    """Our own questions serve any rubric that changed only weights or factors."""
    for source in filter(None, (SHIPPED[0], saved.rubric_file)):
        with suppress(ConfigError):
            rubric = Rubric.load(source)
            asks_alike = prompt_hash_with(rubric, saved.policy_hash, saved.rules_hash)
            has_keys = scoring_of(rubric).subscore_keys() == saved.scoring.subscore_keys()
            if has_keys and (asks_alike == saved.prompt_hash or saved.scoring.findings is None):
                return with_scoring(rubric, saved.scoring, saved.rubric)
    raise InputError(
        f"These rows were judged by the rubric {saved.rubric}, whose file is not here or has "
        "changed. Name it with --rubric FILE."
    )


def rows_again(verdicts: Iterable[Verdict], keep_criteria: bool = True) -> list[Interaction]:
    """``keep_criteria`` gives each row the run's criteria as its own."""
    rows = []
    for one in verdicts:
        if NO_TEXT_CAVEAT in one.caveats:
            raise InputError("These results were saved with --no-text. Score the rows with text.")
        row = one.interaction or Interaction(question="", response="")
        asked = (criterion.text for criterion in one.criteria or () if keep_criteria)
        criteria = tuple(dict.fromkeys([*row.criteria, *asked]))
        rows.append(row.model_copy(update={"id": one.id, "criteria": criteria}))
    return rows


def by_scope(verdicts: Iterable[Verdict]) -> list[list[Verdict]]:
    scopes: dict[str, list[Verdict]] = defaultdict(list)
    for verdict in verdicts:
        scopes[verdict.provenance.scope].append(verdict)
    return list(scopes.values())


def together(results: Sequence[A]) -> A:
    """Return the result for a file's first scope, with that for its second inside."""
    return results[0].model_copy(update={"other_scope": next(iter(results[1:]), None)})
