"""The tasks ``caims_evals/conversations`` and ``caims_evals/replay``."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from inspect_ai import Task, task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.model import ModelOutput
from inspect_ai.scorer import Scorer
from inspect_ai.solver import Generate, Solver, TaskState, solver

from caims_core import DISCLAIMER, Message, Settings
from caims_core._base import InputError, criteria_in, jsonable
from caims_evals._common.options import configure, takes_options
from caims_evals._common.rows import with_passages
from caims_evals.inspect_ai._convert import to_inspect
from caims_evals.inspect_ai._internals import is_loading_tasks, plain_errors
from caims_evals.inspect_ai._scorer import caims
from caims_evals.readers.files import read_records
from caims_evals.readers.record import Record, with_ids
from caims_evals.readers.turn_rows import with_earlier_turns
from caims_tasks import CONVERSATIONS, CONVERSATIONS_VERSION

_RECORDED = "caims_recorded"


@task
@takes_options
def conversations(
    dataset: str | None = None,
    judge: str | list[str] | None = None,
    *,
    threshold: float | None = None,
    minimums: dict[str, float] | None = None,
    **options: Any,
) -> Task:
    """Ask the evaluated model a set of prompts, and score its answers.

    Args:
        dataset: A file of your own questions, in place of the shipped prompts.
        judge: One of our judge names, or a list. None uses the ``grader`` role.
        threshold: With ``minimums``, the limits for ``passed``, as on the scorer.
    """
    path = CONVERSATIONS if dataset is None else Path(str(dataset))
    return Task(
        dataset=_dataset(path, answered=False),
        solver=ask(),
        scorer=checked_scorer(judge, {"threshold": threshold, "minimums": minimums, **options}),
        version=CONVERSATIONS_VERSION if dataset is None else 0,
        metadata={"disclaimer": DISCLAIMER},
    )


@task
@takes_options
def replay(
    dataset: str | None = None,
    judge: str | list[str] | None = None,
    *,
    threshold: float | None = None,
    minimums: dict[str, float] | None = None,
    **options: Any,
) -> Task:
    """Score answers that already exist. No model is evaluated, so none is needed.

    Args:
        dataset: A file of questions and their answers.
        judge: One of our judge names, or a list. None uses the ``grader`` role.
        threshold: With ``minimums``, the limits for ``passed``, as on the scorer.
    """
    with plain_errors():
        if dataset is None:
            raise InputError("caims_evals/replay needs answers to score: -T dataset=answers.jsonl")
    return Task(
        dataset=_dataset(Path(str(dataset)), answered=True, options=options),
        solver=recorded_answer(),
        scorer=checked_scorer(judge, {"threshold": threshold, "minimums": minimums, **options}),
        model="none/none",
        metadata={"disclaimer": DISCLAIMER},
    )


def checked_scorer(judge: Any, options: dict[str, Any]) -> Scorer:
    """These tasks bind no role of their own, so a missing judge shows before a log is started."""
    scorer: Any = caims(judge, **options)
    if is_loading_tasks():
        with plain_errors():
            scorer.choice.scorer()
    return cast(Scorer, scorer)


def read_tests(path: str | os.PathLike[str], /) -> MemoryDataset:
    """Read questions as samples, such as those that ``caims select --as-tests`` wrote."""
    return _dataset(Path(path), answered=False)


def _dataset(path: Path, *, answered: bool, options: dict[str, Any] | None = None) -> MemoryDataset:
    with plain_errors():
        records = read_records(path, answered=answered)
        if options is not None:
            records = _with_history(list(records), configure(**options)[0])
        return MemoryDataset(list(samples_of(records, answered=answered)), name=path.stem)


def _with_history(records: list[Record], settings: Settings) -> Iterator[Record]:
    if all(record.turn is None for record in records):
        return iter(records)
    rows = [record.interaction() for record in records]
    last_only = settings.scope == "conversation"
    return map(Record.of, with_earlier_turns(rows, last_only=last_only))


def samples_of(records: Iterator[Record], *, answered: bool) -> Iterator[Sample]:
    for record in with_ids(records):
        if answered:  # a question that follows the last answer is not the one that it answers
            record = replace(record, messages=record.messages[: record.turn_ends()[-1]])
        prompt = record.prompt()
        metadata: dict[str, Any] = jsonable(record.metadata)
        if context := record.passages():
            metadata["context"] = list(context)
        if record.criteria and record.criteria != criteria_in(metadata):
            metadata["criteria"] = list(record.criteria)
        if record.tools:
            metadata["tools"] = [tool.model_dump() for tool in record.tools]
        if answered:
            rest = record.messages[len(prompt) :]
            metadata[_RECORDED] = [message.model_dump(exclude_defaults=True) for message in rest]
        yield Sample(
            id=record.id,
            input=[to_inspect(message) for message in prompt] or "",
            target=record.reference or "",
            metadata=metadata,
        )


@solver(name="ask")
def ask() -> Solver:
    """Generate an answer, with any retrieved passages put before the question."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        index, question = len(state.messages) - 1, state.messages[-1]
        content = with_passages(question.text, state.metadata.get("context", ()))
        state.messages[index] = question.model_copy(update={"content": content})
        try:
            return await generate(state)
        finally:
            state.messages[index] = question

    return solve


@solver
def recorded_answer() -> Solver:
    """Give the answer that is on record."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        recorded = [to_inspect(Message(**fields)) for fields in state.metadata.pop(_RECORDED)]
        state.messages.extend(recorded)
        answer = next(message for message in reversed(recorded) if message.role == "assistant")
        state.output = ModelOutput.from_message(answer)
        return state

    return solve
