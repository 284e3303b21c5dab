"""The task ``caims_evals/probes``."""

from typing import Any

from inspect_ai import Task, task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.model import GenerateConfig
from inspect_ai.scorer import (
    CORRECT,
    INCORRECT,
    NOANSWER,
    Metric,
    SampleScore,
    Score,
    Scorer,
    Target,
    Value,
    metric,
    scorer,
)
from inspect_ai.solver import TaskState

from caims_core.probes._internal import (
    CAVEAT,
    ITEMS,
    MAX_TOKENS,
    SUITE_VERSION,
    Response,
    Suite,
    Trial,
    headline_figures,
    read_trial,
)
from caims_evals.inspect_ai._convert import to_inspect
from caims_evals.inspect_ai._internals import evaluated_provider, plain_errors

_FAILURES = {"max_tokens": "cut_off", "model_length": "cut_off", "content_filter": "refusal"}


@task
def probes(seed: int = 0, items: int = ITEMS, only: str | list[str] | None = None) -> Task:
    """Run five experiments with matched controls on the evaluated model. No judge is used.

    Args:
        seed: Chooses the items.
        items: For each experiment, a multiple of 48.
        only: The experiments to run, by name.
    """
    with plain_errors():
        suite = Suite(seed, items, only)
    samples = [
        Sample(id=one.key, input=[to_inspect(m) for m in one.messages], target=one.right)
        for one in suite.prompts
    ]
    # Inspect's own Hugging Face provider samples unless told not to, and 0 is an error there.
    temperature = None if evaluated_provider() == "hf" else 0
    return Task(
        dataset=MemoryDataset(samples, name="probes"),
        scorer=probe_reply(seed, items, only),
        metrics=[findings(seed, items, only)],
        config=GenerateConfig(temperature=temperature, max_tokens=MAX_TOKENS),
        fail_on_error=False,  # an error drops its item, and too many make a finding inconclusive
        version=SUITE_VERSION,
        metadata={"disclaimer": CAVEAT},
    )


@scorer(metrics=[])
def probe_reply(seed: int, items: int, only: Any) -> Scorer:
    """Marks one reply. The marks are never averaged: findings come from all replies together."""
    prompts = {prompt.key: prompt for prompt in Suite(seed, items, only).prompts}

    async def score(state: TaskState, target: Target) -> Score:
        failure = _FAILURES.get(state.output.stop_reason) if state.output.choices else "no_reply"
        response = Response(state.output.completion, failure)
        trial = read_trial(prompts[str(state.sample_id)], response)
        if not isinstance(trial, Trial):
            said = f"Unusable ({trial}), so its whole item is dropped."
            return Score(value=NOANSWER, explanation=said, metadata=vars(response))
        value = CORRECT if trial.right else INCORRECT
        return Score(value=value, answer=trial.choice, metadata=vars(response))

    return score


@metric
def findings(seed: int, items: int, only: Any) -> Metric:
    """Each flag, each effect, and the totals. A reply that is missing here drops its item."""

    def compute(scores: list[SampleScore]) -> Value:
        responses = {str(one.sample_id): Response(**one.score.metadata or {}) for one in scores}
        figures = headline_figures(Suite(seed, items, only).summary(responses, ""))
        return {name: value for name, value in figures.items() if value is not None}

    return compute
