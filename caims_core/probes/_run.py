"""Puts the prompts to a model."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import count

from caims_core._base.bridge import gather, run_sync
from caims_core._base.settings import Settings
from caims_core._engine.work import Work
from caims_core._models.backend import Backend
from caims_core._models.call import Call, Outcome
from caims_core._models.caller import Caller
from caims_core._models.estimates import require_prices
from caims_core._models.protocol import ChatModel, Reply, Request, total_usage
from caims_core._models.runtime import default_runtime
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
    session = Session(model, Suite(seed, items, only, trace, declared), settings or Settings())
    return run_sync(partial(session.run, on_progress))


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
    session = Session(model, Suite(seed, items, only, trace, declared), settings or Settings())
    return await session.run(on_progress)


class Session:
    def __init__(self, model: str | ChatModel, suite: Suite, settings: Settings) -> None:
        is_ours = isinstance(model, str) and is_reference(model)
        self.model: Backend = (
            ReferenceSubject(str(model)) if is_ours else default_runtime().model(model, settings)
        )
        require_prices([self.model], settings)
        self.caller, self._suite = Caller(settings, default_runtime()), suite
        self.on_outcome: Callable[[Outcome[Reply]], None] = lambda outcome: None
        room = _LOCAL_MAX_TOKENS if self.model.in_process else MAX_TOKENS
        # A reply that does not parse is a result too, so it is cached like any other.
        self.calls = [
            Call(
                self.model, Request(messages=p.messages, max_tokens=room, temperature=0), 0, _whole
            )
            for p in suite.prompts
        ]
        self.work = Work(self.caller, [self.model], lambda: self.calls)

    async def run(self, on_progress: Callable[[int, int], None] | None = None) -> ProbeResult:
        done = count(1)

        async def ask(call: Call[Reply]) -> Outcome[Reply]:
            self.on_outcome(outcome := await self.caller.ask(call))
            if on_progress is not None:
                on_progress(next(done), len(self.calls))
            return outcome

        outcomes = await gather([partial(ask, call) for call in self.calls])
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
