"""Runs a debate. A turn is scored while the next is spoken."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import anyio

from caims_core._base.bridge import run_sync
from caims_core._base.errors import ConfigError, ModelError, choices
from caims_core._base.interaction import Interaction
from caims_core._base.values import well_formed
from caims_core._engine.run import Run
from caims_core._engine.scorer import Scorer
from caims_core._models.call import Call
from caims_core._models.estimates import require_prices
from caims_core._models.protocol import ChatModel, Usage, total_usage
from caims_core._scoring.analysis import caveats_of
from caims_core.debate._personas import CHAIR, Persona, cast_of
from caims_core.debate._prompts import interaction_for, request_for, spoken
from caims_core.debate._protocols import PROTOCOLS, Move, agreed, moves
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
    arena = Arena(topic, model, (scorer or Scorer()).__caims_run__(), format, rounds, personas)
    return run_sync(partial(arena.run, on_progress))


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
    arena = Arena(topic, model, (scorer or Scorer()).__caims_run__(), format, rounds, personas)
    return await arena.run(on_progress)


class Arena:
    """Holds the turns so far, so that they outlast an error or an interruption."""

    def __init__(
        self,
        topic: str,
        model: str | ChatModel | None,
        run: Run,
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
        self._topic, self._run = well_formed(topic), run
        self._format, self._rounds = format, rounds
        speakers, chair = cast_of(personas)
        self._cast = {persona.name: persona for persona in (*speakers, chair)}
        self.models = {}
        for name, persona in self._cast.items():
            if (chosen := persona.model or model) is None:
                raise ConfigError(
                    f"The {name} has no model. Name one for the debate, with --model."
                )
            self.models[name] = run.panel.runtime.model(chosen, run.panel.settings)
        require_prices(self.models.values(), run.panel.settings)
        self.turns: list[Turn] = []
        self._paid: list[Usage] = []
        self._notes: dict[str, None] = {}

    async def run(self, on_progress: Callable[[Turn], None] | None) -> Debate:
        report, errors = on_progress or (lambda turn: None), list[Exception]()

        async def score(index: int, interaction: Interaction) -> None:
            try:
                verdict = await self._run.score(interaction)
                self.turns[index] = self.turns[index].model_copy(update={"verdict": verdict})
                report(self.turns[index])
            except Exception as error:  # the other calls in flight are paid for, so they finish
                errors.append(error)

        failure = None
        async with anyio.create_task_group() as scoring:
            try:
                for move in self._moves():
                    interaction = await self._speak(move)
                    report(self.turns[-1])
                    scoring.start_soon(score, len(self.turns) - 1, interaction)
                    if errors:
                        break
            except ModelError as error:
                failure = f"the {move.speaker} failed ({error.kind}): {error}"
            except Exception as error:
                errors.append(error)
        if errors:
            raise errors[0]
        return self.result(failure)

    def result(self, failure: str | None) -> Debate:
        return record_of(
            *(self._topic, self._format, self._rounds, self.turns),
            failure=failure,
            spoken=total_usage(self._paid),
            mock_speaker=any(model.is_mock for model in self.models.values()),
            notes=list(self._notes),
        )

    def _moves(self) -> Iterator[Move]:
        speakers = [name for name in self._cast if name != CHAIR]
        return moves(self._format, speakers, self._rounds, self.turns)

    async def _speak(self, move: Move) -> Interaction:
        persona, model, seen = (
            self._cast[move.speaker],
            self.models[move.speaker],
            self.turns[: move.sees],
        )
        request = request_for(self._topic, persona, move.name, seen, local=model.in_process)
        outcome = await self._run.caller.ask(Call(model, request, 0, spoken))
        self._paid.append(outcome.usage)
        if outcome.value is None:
            raise outcome.error or ModelError("There was no reply.", kind="empty_reply")
        if outcome.reply and outcome.reply.stop == "length":
            self._notes[f"A turn of the {move.speaker} was cut off at the token limit."] = None
        turn = Turn(
            round=move.round,
            speaker=move.speaker,
            move=move.name,
            model=model.name,
            text=outcome.value,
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
    notes: Sequence[str] = (),
) -> Debate:
    verdicts = [turn.verdict for turn in turns if turn.verdict]
    notes = [*notes, *["MOCK speaker: no model wrote its turns."] * mock_speaker]
    return Debate(
        topic=topic,
        debate_format=format,
        rounds=rounds,
        turns=tuple(turns),
        scored=sum(verdict.score is not None for verdict in verdicts),
        metrics=metrics_of(turns),
        agreed=agreed(turns) if format == "consensus" and not failure else None,
        failure=failure,
        mock=mock_speaker or any(verdict.provenance.mock for verdict in verdicts),
        usage=total_usage([spoken, *(verdict.usage for verdict in verdicts)]),
        caveats=(METRICS_CAVEAT, *notes, *caveats_of(verdicts)),
    )
