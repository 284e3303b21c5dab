"""Runs a debate. A turn is scored while the next is spoken."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from caims_core._base.errors import ConfigError, ModelError, choices
from caims_core._base.interaction import Interaction
from caims_core._base.threads import called_on_loop, in_order, in_thread
from caims_core._base.values import well_formed
from caims_core._base.words import count
from caims_core._judge.scorer import Scorer
from caims_core._models.caller import Call
from caims_core._models.estimates import require_prices
from caims_core._models.names import shared_model
from caims_core._models.protocol import ChatModel, Usage, total_usage
from caims_core._runs.analysis import caveats_of
from caims_core.debate._personas import CHAIR, Persona, cast_of
from caims_core.debate._protocols import (
    PROTOCOLS,
    DebateMove,
    agreed,
    interaction_for,
    moves,
    request_for,
    spoken,
)
from caims_core.debate._result import METRICS_CAVEAT, Debate, Turn, metrics_of

_MOST_ROUNDS = 50


def run(
    topic: str,
    *,
    model: str | ChatModel | None = None,
    scorer: Scorer | None = None,
    format: str = "expert-panel",
    rounds: int = 1,
    personas: Sequence[str | Persona] | None = None,
    on_progress: Callable[[Turn], None] | None = None,
) -> Debate:
    """Hold a debate, which ends with the orchestrator's synthesis, and score every turn.

    Turns are cached like a judge's replies, so running it again resumes it, or repeats it for free.
    A speaker's failure ends it early, with the turns so far and ``failure`` set.

    Args:
        model: Speaks for each persona that has no model of its own.
        scorer: None takes the judges from the settings. Its settings apply to the speakers too.
        format: ``expert-panel``, ``devils-advocate``, ``socratic``, ``red-team`` or ``consensus``.
        personas: Shipped ones by name, and `Persona` objects. None is all five.
        on_progress: Is given each turn as it is spoken, and again when it has its verdict.

    Raises:
        ConfigError: An option, a key or the credit is at fault. The turns so far are in the cache.
    """
    return Arena(topic, model, scorer or Scorer(), format, rounds, personas).run(on_progress)


async def run_async(
    topic: str,
    *,
    model: str | ChatModel | None = None,
    scorer: Scorer | None = None,
    format: str = "expert-panel",
    rounds: int = 1,
    personas: Sequence[str | Persona] | None = None,
    on_progress: Callable[[Turn], None] | None = None,
) -> Debate:
    """As `run`, under asyncio or trio."""
    arena = Arena(topic, model, scorer or Scorer(), format, rounds, personas)
    return await in_thread(partial(arena.run, called_on_loop(on_progress)))


class Arena:
    """Holds the turns so far, so that they outlast an error or an interruption."""

    def __init__(
        self,
        topic: str,
        model: str | ChatModel | None,
        scorer: Scorer,
        format: str,
        rounds: int,
        personas: Sequence[str | Persona] | None,
    ) -> None:
        if not isinstance(topic, str) or not topic.strip():
            raise ConfigError("A debate needs a topic.")
        if format not in PROTOCOLS:
            raise ConfigError(f"Unknown format {format!r}. {choices(format, PROTOCOLS)}")
        if type(rounds) is not int or not 1 <= rounds <= _MOST_ROUNDS:
            raise ConfigError(f"rounds cannot be {rounds!r}: use 1 to {_MOST_ROUNDS}.")
        self._topic, self._scorer = well_formed(topic), scorer.for_run()
        self._format, self._rounds = format, rounds
        speakers, chair = cast_of(personas)
        self._cast = {persona.name: persona for persona in (*speakers, chair)}
        self.models = {}
        for name, persona in self._cast.items():
            if (chosen := persona.model or model) is None:
                raise ConfigError(
                    f"The {name} has no model. Name one for the debate, with --model."
                )
            self.models[name] = shared_model(chosen, scorer.settings)
        require_prices(self.models.values(), scorer.settings)
        self.turns: list[Turn] = []
        self._paid: list[Usage] = []

    def run(self, on_progress: Callable[[Turn], None] | None) -> Debate:
        failure, one_reports = None, threading.Lock()

        def report(turn: Turn) -> None:
            if on_progress is not None:
                with one_reports:
                    on_progress(turn)

        def score(index: int, interaction: Interaction) -> None:
            verdict = self._scorer.score(interaction)
            self.turns[index] = self.turns[index].model_copy(update={"verdict": verdict})
            report(self.turns[index])

        def spoken_turns() -> Iterator[Callable[[], None]]:
            nonlocal failure
            for move in self._moves():
                try:
                    interaction = self._speak(move)
                except ModelError as error:
                    failure = f"the {move.speaker} failed ({error.kind}): {error}"
                    return
                report(self.turns[-1])
                yield partial(score, len(self.turns) - 1, interaction)

        jobs: Iterable[Callable[[], None] | None] = spoken_turns()
        deque(in_order(jobs, self._scorer.quota.concurrency), maxlen=0)
        return self.result(failure)

    def result(self, failure: str | None) -> Debate:
        return record_of(
            *(self._topic, self._format, self._rounds, self.turns),
            failure=failure,
            spoken=total_usage(self._paid),
            mock_speaker=any(model.is_mock for model in self.models.values()),
        )

    def _moves(self) -> Iterator[DebateMove]:
        speakers = [name for name in self._cast if name != CHAIR]
        return moves(self._format, speakers, self._rounds, self.turns)

    def _speak(self, move: DebateMove) -> Interaction:
        persona, model, seen = (
            self._cast[move.speaker],
            self.models[move.speaker],
            self.turns[: move.sees],
        )
        request = request_for(self._topic, persona, move.name, seen, local=model.in_process)
        outcome = self._scorer.caller.ask(Call(model, request, 0, spoken))
        self._paid.append(outcome.usage)
        if outcome.value is None:
            raise outcome.error or ModelError("There was no reply.", kind="empty_reply")

        turn = Turn(
            round=move.round,
            speaker=move.speaker,
            move=move.name,
            model=model.name,
            text=outcome.value,
            cut_off=bool(outcome.reply and outcome.reply.stop == "length"),
        )
        self.turns.append(turn)
        return interaction_for(self._topic, persona, turn, seen, len(self.turns))


def record_of(
    topic: str,
    format: str,
    rounds: int,
    turns: Sequence[Turn],
    *,
    failure: str | None,
    spoken: Usage,
    mock_speaker: bool,
) -> Debate:
    verdicts = [turn.verdict for turn in turns if turn.verdict]
    scored = sum(verdict.score is not None for verdict in verdicts)
    cut = dict.fromkeys(turn.speaker for turn in turns if turn.cut_off)
    notes = [f"A turn of the {speaker} was cut off at the token limit." for speaker in cut]
    notes += ["MOCK speaker: no model wrote its turns."] * mock_speaker
    if scored < len(turns):
        notes.append(f"The metrics leave out {count(len(turns) - scored, 'unscored turn')}.")
    return Debate(
        topic=topic,
        debate_format=format,
        rounds=rounds,
        turns=tuple(turns),
        scored=scored,
        metrics=metrics_of(turns),
        agreed=agreed(turns) if format == "consensus" and not failure else None,
        failure=failure,
        mock=mock_speaker or any(verdict.provenance.mock for verdict in verdicts),
        usage=total_usage([spoken, *(verdict.usage for verdict in verdicts)]),
        caveats=(METRICS_CAVEAT, *notes, *caveats_of(verdicts)),
    )
