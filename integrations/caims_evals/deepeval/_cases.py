"""DeepEval's test cases as interactions."""

import os
from collections.abc import Iterable, Iterator
from typing import Any

from deepeval.errors import MissingTestCaseParamsError
from deepeval.test_case import ConversationalTestCase, LLMTestCase

from caims_core import Interaction, Message
from caims_core._base import (
    ToolDefinition,
    criteria_in,
    jsonable,
    read_messages,
    tool_steps,
    tools_in,
    tools_of,
    with_media_marked,
)
from caims_evals._common.rows import expected_of
from caims_evals.readers.files import read_questions

_HISTORY = "caims_history"


def read_tests(path: str | os.PathLike[str], /) -> list[LLMTestCase]:
    """Read questions as test cases, such as those that ``caims select --as-tests`` wrote.

    Set each one's ``actual_output``. Its earlier messages are in ``metadata["caims_history"]``.
    """
    return [
        LLMTestCase(
            name=test["id"],
            input=test["question"],
            retrieval_context=test["context"] or None,
            expected_output=test["reference"],
            metadata=test["metadata"]
            | {_HISTORY: test["history"]}
            | {name: test[name] for name in ("criteria", "tools") if test[name]},
        )
        for test in read_questions(path)
    ]


def single_turn(case: LLMTestCase, system_prompt: str | None) -> list[Interaction]:
    if not isinstance(case, LLMTestCase):
        raise MissingTestCaseParamsError(
            "CaimsMetric takes an LLMTestCase. For a conversation, use ConversationalCaimsMetric."
        )
    steps = list(steps_of(case))
    if not (case.input or "").strip():
        raise MissingTestCaseParamsError("CaimsMetric needs the question: set the case's `input`.")
    if case.actual_output is None and not steps:
        raise MissingTestCaseParamsError("CaimsMetric needs the answer: set `actual_output`.")
    metadata = dict(case.metadata or {})
    history = metadata.pop(_HISTORY, None)
    interaction = Interaction(
        question=case.input,
        response=case.actual_output or "",
        history=(*_system(system_prompt), *(read_messages(history, _HISTORY) if history else ())),
        steps=tuple(steps),
        context=_passages([*(case.retrieval_context or ()), *(case.context or ())]),
        reference=case.expected_output,
        criteria=_criteria(case),
        tools=_tools(case, [case]),
        id=case.name,
        metadata=metadata,
    )
    return [with_media_marked(interaction)]


def every_turn(case: ConversationalTestCase, system_prompt: str | None) -> list[Interaction]:
    """Return one interaction for each assistant turn, with all that was retrieved up to it."""
    turns = case.turns if isinstance(case, ConversationalTestCase) else []
    roles = [turn.role for turn in turns]
    # A greeting before any question is history, and several messages in a row are one answer.
    ends = [
        place
        for place, role in enumerate(roles)
        if role == "assistant"
        and "user" in roles[:place]
        and roles[place + 1 : place + 2] != [role]
    ]
    if not (total := len(ends)):
        raise MissingTestCaseParamsError(
            "ConversationalCaimsMetric needs a ConversationalTestCase with an assistant turn "
            "after a user's."
        )
    messages = list(_system(system_prompt or case.chatbot_role))
    retrieved: list[Any] = []
    interactions: list[Interaction] = []
    for place, turn in enumerate(turns):
        retrieved += turn.retrieval_context or ()
        own, steps = Message(role=turn.role, content=turn.content), list(steps_of(turn))
        messages += [*steps, own] if turn.role == "assistant" else [own, *steps]
        if place in ends:
            number = len(interactions) + 1
            interaction = Interaction.from_messages(
                messages,
                context=_passages([*retrieved, *(case.context or ())]),
                reference=case.expected_outcome if number == total else None,
                criteria=_criteria(case) if number == total else (),
                tools=_tools(case, turns),
                id=case.name and f"{case.name}#{number}",
                conversation_id=case.name,
                turn=number,
                metadata=case.metadata or {},
            )
            interactions.append(with_media_marked(interaction))
    return interactions


def whole_conversation(
    case: ConversationalTestCase, system_prompt: str | None
) -> list[Interaction]:
    last = every_turn(case, system_prompt)[-1]
    return [last.model_copy(update={"id": case.name, "turn": None})]


def _criteria(case: Any) -> tuple[str, ...]:
    expected = case.model_dump(
        include={"expectations": {"must", "must_not"}, "expected_tools": True}
    )
    own = expected_of(expected.get("expectations"), expected.get("expected_tools"))
    return (*own, *criteria_in(case.metadata or {}))


def _system(prompt: str | None) -> tuple[Message, ...]:
    return (Message(role="system", content=prompt),) if prompt else ()


def _passages(items: list[Any]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(getattr(item, "context", item) for item in items))


def steps_of(holder: Any) -> Iterator[Message]:
    calls = [(c.name, c.input_parameters, c.output) for c in holder.tools_called or ()]
    calls += [(c.name, c.args, c.result) for c in holder.mcp_tools_called or ()]
    for number, (name, arguments, output) in enumerate(calls):
        yield from tool_steps(number, name, arguments, jsonable(output))


def _tools(case: Any, holders: Iterable[Any]) -> tuple[ToolDefinition, ...]:
    """DeepEval has no field for them, but an MCP server lists them and a call can describe one."""
    offered = [tool for server in case.mcp_servers or () for tool in server.available_tools or ()]
    calls = (call for one in holders for call in one.tools_called or () if call.description)
    described = [{"name": call.name, "description": call.description} for call in calls]
    return tools_of([*tools_in(case.metadata or {}), *offered, *described])
