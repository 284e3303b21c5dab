"""Puts the prompts to a model."""

from collections.abc import Callable, Iterable
from functools import partial

from caims_core._base.settings import Settings
from caims_core._base.threads import called_on_loop, in_thread
from caims_core._models.backend import Backend
from caims_core._models.caller import Call, Caller, Outcome
from caims_core._models.estimates import require_prices
from caims_core._models.names import shared_model
from caims_core._models.protocol import ChatModel, Reply, Request, total_usage
from caims_core.audit import Audit
from caims_core.probes._reference import ReferenceSubject, is_reference
from caims_core.probes._replies import Response
from caims_core.probes._result import ProbeResult
from caims_core.probes._scorecard import Declared
from caims_core.probes._suite import ITEMS, Suite

MAX_TOKENS = 4096  # thinking counts against it
_LOCAL_MAX_TOKENS = 256  # a local model's thinking is off, and on a CPU a ramble takes minutes
_FAILURES = {"length": "cut_off", "refusal": "refusal"}


def run(
    model: str | ChatModel,
    *,
    seed: int = 0,
    items: int = ITEMS,
    only: str | Iterable[str] | None = None,
    trace: Audit | None = None,
    declared: Declared | None = None,
    settings: Settings | None = None,
    on_progress: Callable[[int, int], None] | None = None,
) -> ProbeResult:
    """Run the experiments. A model that errs, refuses or rambles gives ``inconclusive``.

    Args:
        model: A judge's kind of name, ``reference``, ``reference/LESION``, or a `ChatModel`.
        items: For each experiment, a multiple of 48. Calibration has twice as many.
        only: The experiments to run, by name.
        trace: An audit of the same system, which adds two rows to the scorecard.
        declared: Scores for the rows that cannot be probed, each with its written evidence.
        settings: For the cache, the concurrency and the timeout. None reads the environment.
        on_progress: Is given the number of replies so far, and of all replies.

    Raises:
        ConfigError: An option, the key or the credit is at fault.

    Example:
        >>> run("reference/predictor").aggregate.indicator_findings
        4
    """
    session = ProbeRun(model, Suite(seed, items, only, trace, declared), settings or Settings())
    return session.run(on_progress)


async def run_async(
    model: str | ChatModel,
    *,
    seed: int = 0,
    items: int = ITEMS,
    only: str | Iterable[str] | None = None,
    trace: Audit | None = None,
    declared: Declared | None = None,
    settings: Settings | None = None,
    on_progress: Callable[[int, int], None] | None = None,
) -> ProbeResult:
    """As `run`, under asyncio or trio."""
    session = ProbeRun(model, Suite(seed, items, only, trace, declared), settings or Settings())
    return await in_thread(partial(session.run, called_on_loop(on_progress)))


class ProbeRun:
    def __init__(self, model: str | ChatModel, suite: Suite, settings: Settings) -> None:
        is_ours = isinstance(model, str) and is_reference(model)
        self.model: Backend = (
            ReferenceSubject(str(model)) if is_ours else shared_model(model, settings)
        )
        require_prices([self.model], settings)
        self.caller, self._suite = Caller(settings), suite
        self.on_outcome: Callable[[Outcome[Reply]], None] = lambda outcome: None
        max_tokens = _LOCAL_MAX_TOKENS if self.model.in_process else MAX_TOKENS
        # A reply that does not parse is a result too, so it is cached like any other.
        self.calls = [
            Call(
                self.model,
                Request(messages=p.messages, max_tokens=max_tokens, temperature=0),
                0,
                _whole,
            )
            for p in suite.prompts
        ]

    def run(self, on_progress: Callable[[int, int], None] | None = None) -> ProbeResult:
        outcomes = []
        for outcome in self.caller.ask_all(self.calls):
            outcomes.append(outcome)
            self.on_outcome(outcome)
            if on_progress is not None:
                on_progress(len(outcomes), len(self.calls))
        pairs = zip(self._suite.prompts, outcomes, strict=True)
        return self._suite.summary(
            {prompt.key: _response(outcome) for prompt, outcome in pairs},
            self.model.name,
            usage=total_usage(outcome.usage for outcome in outcomes),
            mock=self.model.is_mock,
        )


def _whole(reply: Reply) -> Reply:
    return reply


def _response(outcome: Outcome[Reply]) -> Response:
    if outcome.value is None:
        return Response(str(outcome.error), outcome.error.kind if outcome.error else "no_reply")
    return Response(outcome.value.text, _FAILURES.get(outcome.value.stop))
