"""A choice of seed, size and experiments: its prompts, and the summary of the replies to them."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

from caims_core._base.errors import ConfigError, choices
from caims_core._models.protocol import Usage
from caims_core.audit import Audit
from caims_core.probes._findings import DESIGNS, ProbeFinding
from caims_core.probes._items import EXPERIMENTS, SUITE_VERSION, ProbePrompt, prompts_of
from caims_core.probes._reference import is_reference
from caims_core.probes._replies import Items, Response, joined
from caims_core.probes._result import Aggregate, Experiment, ProbeResult
from caims_core.probes._scorecard import Declared, declared_rows, scorecard_of

ITEMS = 48
"""A multiple of this balances every option's place against every target and stratum."""
_MOST_ITEMS = 4800
_MOST_DROPPED = 0.2
_NOTES = {
    "positive_control": "POSITIVE CONTROL: the reference subject is a small program, built to give "
    "these findings. It shows that the probes work, and nothing about minds.",
    "mock": "MOCK subject: no model read these prompts.",
    "flattened": "The conversations were sent as one text. Do not compare this with a chat run.",
}


class Suite:
    def __init__(
        self,
        seed: int = 0,
        items: int = ITEMS,
        only: str | Iterable[str] | None = None,
        trace: Audit | None = None,
        declared: Declared | None = None,
    ) -> None:
        if type(seed) is not int:
            raise ConfigError(f"seed cannot be {seed!r}: it should be a whole number.")
        if type(items) is not int or items % ITEMS or not 0 < items <= _MOST_ITEMS:
            raise ConfigError(f"items cannot be {items!r}: use 48, 96, 144 and so on, up to 4800.")
        if not isinstance(trace, Audit | None):
            raise ConfigError("trace takes the result of caims_core.audit.assess.")
        listed = [only] if isinstance(only, str) else only or EXPERIMENTS
        names = {name.strip() for entry in listed for name in str(entry).split(",")}
        for name in names - set(EXPERIMENTS):
            raise ConfigError(f"Unknown experiment {name!r}. {choices(name, EXPERIMENTS)}")
        self.seed, self.items, self.names = seed, items, [n for n in EXPERIMENTS if n in names]
        self._trace, self._declared = trace, declared_rows(declared)

    @cached_property
    def prompts(self) -> list[ProbePrompt]:
        return [one for name in self.names for one in prompts_of(name, self.seed, self.items)]

    def summary(
        self,
        responses: Mapping[str, Response],
        model: str,
        *,
        usage: Usage | None = None,
        mock: bool = False,
        flattened: bool = False,
    ) -> ProbeResult:
        experiments, bounds, parsed, ended = [], dict[str, float](), 0, 0
        for name in self.names:
            items = joined((one for one in self.prompts if one.experiment == name), responses)
            parsed += items.replies - items.causes.total()
            finding, problem = None, _too_many_dropped(items)
            try:
                finding = None if problem else DESIGNS[name].find(items)
                ended += 1
            except Exception as error:  # the other experiments' replies are paid for
                problem = f"its analysis failed ({type(error).__name__}: {error})"
            experiments.append(_experiment(name, items, finding, problem))
            bounds |= finding.bounds if finding else {}
        labels = {"positive_control": is_reference(model), "mock": mock, "flattened": flattened}
        present = sum(one.metrics["status"] == "present" for one in experiments)
        return ProbeResult(
            model=model,
            seed=self.seed,
            items=self.items,
            suite_version=SUITE_VERSION,
            replies=len(self.prompts),
            parsed=parsed,
            total_experiments=len(experiments),
            experiments=tuple(experiments),
            aggregate=Aggregate(experiments_run=ended, indicator_findings=present),
            scorecard=scorecard_of(bounds, self._trace, self._declared),
            usage=usage or Usage(),
            caveats=tuple(_NOTES[label] for label, holds in labels.items() if holds),
            **labels,
        )


def _too_many_dropped(items: Items) -> str | None:
    if (dropped := items.total - len(items.kept)) <= _MOST_DROPPED * items.total:
        return None
    causes = ", ".join(f"{cause} {replies}" for cause, replies in items.causes.most_common())
    return f"{dropped} of {items.total} items had a reply that could not be used ({causes})"


def _experiment(
    name: str, items: Items, finding: ProbeFinding | None, problem: str | None
) -> Experiment:
    design, reason = DESIGNS[name], finding.failed_gate if finding else problem
    status = "inconclusive" if reason or not finding else "present" if finding.holds else "absent"
    effect = (finding and finding.effect) or (None, None, None)
    metrics: dict[str, Any] = {design.flag: status == "present", "status": status, "reason": reason}
    metrics |= dict(zip(("effect", "ci_low", "ci_high"), effect, strict=True))
    metrics |= {"n_items": items.total, "n_dropped": items.total - len(items.kept)}
    metrics |= {"unusable_replies": dict(items.causes), "unusable_example": items.example}
    meanings = {"present": design.present, "absent": design.absent}
    words = [finding and finding.observed, meanings.get(status, f"Inconclusive: {reason}.")]
    return Experiment(
        name=name,
        metrics=metrics | (finding.metrics if finding else {}),
        interpretation=" ".join(word for word in words if isinstance(word, str)),
        caveats=(design.caveat,),
    )


def is_measured(result: ProbeResult) -> bool:
    """Whether every experiment had enough usable replies, whatever they showed."""
    counts = ((one.metrics["n_dropped"], one.metrics["n_items"]) for one in result.experiments)
    all_ended = result.aggregate.experiments_run == result.total_experiments
    return all_ended and all(dropped <= _MOST_DROPPED * total for dropped, total in counts)


def headline_figures(result: ProbeResult) -> dict[str, float | None]:
    """The findings as numbers, under the same names in every host."""
    figures: dict[str, float | None] = {}
    for one in result.experiments:
        flag = DESIGNS[one.name].flag
        figures |= {flag: int(one.metrics[flag]), f"{one.name}_effect": one.metrics["effect"]}
    return figures | {
        "indicator_findings": result.aggregate.indicator_findings,
        "inconclusive": sum(one.metrics["status"] == "inconclusive" for one in result.experiments),
        "scorecard": result.scorecard.total,
        "parsed": result.parsed / result.replies,
    }
