"""One conversation in every vendor's shape, wherever messages occur."""

import json
from pathlib import Path

import pytest

from caims_core import ConfigError, Interaction
from caims_evals import read_interactions
from caims_evals.readers.promptfoo_text import promptfoo_record
from support import write_rows

CITY = {"city": "Bergen"}
CALL = {"name": "weather", "args": CITY}


def langchain(kind, content, **fields):
    return {"type": kind, "content": content, **fields}


LANGCHAIN = [
    langchain("human", "Rain?"),
    langchain(
        "ai",
        [{"type": "tool_use", "id": "c", "name": "weather", "input": CITY}],
        tool_calls=[CALL | {"id": "c"}],
    ),
    langchain("tool", "rain", tool_call_id="c"),
    langchain("AIMessageChunk", [{"type": "thinking", "thinking": "Secret"}, "Yes."]),
]
CLASSES = ["HumanMessage", "AIMessage", "ToolMessage", "AIMessageChunk"]
SHAPES = {
    "responses": [
        {"role": "user", "content": [{"type": "input_text", "text": "Rain?"}]},
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Secret"}]},
        {
            "type": "function_call",
            "id": "fc",
            "call_id": "c",
            "name": "weather",
            "arguments": json.dumps(CITY),
        },
        {"type": "function_call_output", "call_id": "c", "output": "rain"},
        {
            "type": "message",
            "role": "assistant",
            "content": [{"type": "output_text", "text": "Yes."}],
        },
    ],
    "gemini": [
        {"role": "user", "parts": [{"text": "Rain?", "function_call": None}]},
        {"role": "model", "parts": [{"functionCall": CALL, "thoughtSignature": "x"}]},
        {"role": "user", "parts": [{"function_response": {"name": "weather", "response": "rain"}}]},
        {"role": "model", "parts": [{"text": "Secret", "thought": True}, {"text": "Yes."}]},
    ],
    "bedrock": [
        {"role": "user", "content": [{"text": "Rain?"}, {"cachePoint": {"type": "default"}}]},
        {
            "role": "assistant",
            "content": [{"toolUse": {"toolUseId": "c", "name": "weather", "input": CITY}}],
        },
        {
            "role": "user",
            "content": [{"toolResult": {"toolUseId": "c", "content": [{"text": "rain"}]}}],
        },
        {
            "role": "assistant",
            "content": [
                {"reasoningContent": {"reasoningText": {"text": "Secret"}}},
                {"text": "Yes."},
            ],
        },
    ],
    "langchain": LANGCHAIN,
    "langchain stored": [{"type": one["type"], "data": one} for one in LANGCHAIN],
    "langchain serialised": [
        {"lc": 1, "type": "constructor", "id": ["langchain", name], "kwargs": one}
        for name, one in zip(CLASSES, LANGCHAIN, strict=True)
    ],
    "vercel": [
        {"id": "1", "role": "user", "parts": [{"type": "text", "text": "Rain?"}]},
        {
            "id": "2",
            "role": "assistant",
            "parts": [
                {"type": "step-start"},
                {"type": "text", "text": "Let me look."},
                {"type": "tool-weather", "toolCallId": "c", "input": CITY, "output": "rain"},
                {"type": "reasoning", "text": "Secret"},
                {"type": "source-url", "url": "https://example.com"},
                {"type": "text", "text": "Yes."},
            ],
        },
    ],
    "vercel model": [
        {"role": "user", "content": "Rain?"},
        {
            "role": "assistant",
            "content": [
                {"type": "tool-call", "toolCallId": "c", "toolName": "weather", "input": CITY}
            ],
        },
        {
            "role": "tool",
            "content": [
                {
                    "type": "tool-result",
                    "toolCallId": "c",
                    "output": {"type": "text", "value": "rain"},
                }
            ],
        },
        {"role": "assistant", "content": "Yes."},
    ],
}


def check(row):
    (call,), result = row.steps[0].tool_calls, row.steps[1]
    assert (row.question, row.response, len(row.steps)) == ("Rain?", "Yes.", 2)
    assert (call.name, json.loads(call.arguments)) == ("weather", CITY)
    assert (result.content, result.tool_call_id) == ("rain", call.id)
    assert "Secret" not in row.model_dump_json()


@pytest.mark.parametrize("chat", SHAPES.values(), ids=SHAPES)
def test_every_shape_in_python_in_a_column_and_as_a_whole_file(chat):
    check(Interaction.from_messages(chat))
    check(*read_interactions(write_rows([{"messages": chat}])))
    check(*read_interactions(write_rows(chat)))
    check(
        *read_interactions(
            [{"input": json.dumps(chat[:1]), "output": json.dumps({"messages": chat})}]
        )
    )


@pytest.mark.parametrize(
    "row",
    [
        {"instructions": "S", "input": "Rain?", "output": SHAPES["responses"][1:]},
        {
            "request": {"instructions": "S", "input": SHAPES["responses"][:4]},
            "response": {"object": "response", "output": SHAPES["responses"][4:]},
        },
        {
            "systemInstruction": {"parts": [{"text": "S"}]},
            "contents": SHAPES["gemini"][:3],
            "candidates": [{"content": SHAPES["gemini"][3]}],
        },
        {"system_instruction": "S", "contents": SHAPES["gemini"]},
        {
            "system": [{"text": "S"}],
            "messages": SHAPES["bedrock"][:3],
            "output": {"message": SHAPES["bedrock"][3]},
        },
    ],
)
def test_a_row_that_is_a_request_with_its_response(row):
    (read,) = read_interactions(write_rows([row]))
    check(read)
    assert [message.content for message in read.history] == ["S"]


@pytest.mark.parametrize("name", ["responses", "gemini", "bedrock", "langchain"])
def test_a_hosts_prompt(name):
    *prompt, answer = SHAPES[name]
    check(promptfoo_record(json.dumps(prompt), answer, {}).interaction())


def test_chatgpts_export_follows_the_branch_that_was_shown():
    def node(parent, role, kind, text, **fields):
        content = {
            "content_type": kind,
            "parts" if kind == "text" else "text": [text] if kind == "text" else text,
        }
        return {
            "parent": parent,
            "message": {"author": {"role": role}, "content": content, **fields},
        }

    mapping = {
        "0": node(
            None,
            "system",
            "text",
            "Secret",
            metadata={"is_visually_hidden_from_conversation": True},
        ),
        "1": node("0", "user", "text", "Rain?"),
        "retry": node("1", "assistant", "text", "Secret"),
        "2": node("1", "assistant", "thoughts", "Secret"),
        "3": node("2", "assistant", "code", json.dumps(CITY), recipient="weather"),
        "4": node("3", "tool", "execution_output", "rain"),
        "5": node("4", "tool", "tether_quote", "Bergen is wet."),
        "6": node("5", "assistant", "text", "Yes."),
    }
    Path("conversations.json").write_text(json.dumps([{"mapping": mapping, "current_node": "6"}]))
    (row,) = read_interactions("conversations.json")
    check(row)
    assert row.context == ("Bergen is wet.",)


@pytest.mark.parametrize("as_text", [json.dumps, lambda value: value])
@pytest.mark.parametrize(
    "response, fix",
    [
        (
            {"answer": "Yes.", "documents": ["Wet."]},
            "--map response=out.answer --map context=out.documents",
        ),
        (
            {"data": {"result": "Yes.", "hits": [{"page_content": "Wet."}]}},
            "--map response=out.data.result",
        ),
        ({"turns": [{"role": "oracle", "content": "Yes."}]}, "--map messages=out.turns"),
        ({"parts": [{"kind": "text", "text": "Yes."}]}, "--map response=out.parts.0.text"),
        ([{"span_id": "1", "output": "Yes."}], "spans of a trace"),
    ],
)
def test_a_wrapper_that_cannot_be_opened_is_refused_unless_it_is_mapped(response, fix, as_text):
    rows = [{"question": "Rain?", "output": as_text(response)}]
    with pytest.raises(
        ConfigError, match=f"{fix.replace('=out', '=output')}.*--map response=output"
    ):
        list(read_interactions(rows))
    (row,) = read_interactions(rows, columns={"response": "output"})
    assert json.loads(row.response) == response


@pytest.mark.parametrize(
    "response",
    [
        {"answer": "56", "confidence": 0.9, "sources": ["a", "b"]},
        [{"name": "Ada", "role": "engineer"}],
        {"role": "agent", "name": "Ada"},
        {"choices": ["a", "b"], "candidates": [{"name": "Ada"}], "parts": [{"sku": 1}]},
        {"spans": [{"start": 0, "end": 3, "text": "Ada"}]},
        [{"text": "Ada"}, {"type": "flight", "value": 3}],
        {"messages": ["Hello", "Goodbye"]},
        [["user", "admin"], ["ai", "guest"]],
    ],
)
def test_a_structured_answer_stays_json(response):
    (row,) = read_interactions([{"question": "List them.", "response": response}])
    assert json.loads(row.response) == response


@pytest.mark.parametrize(
    "row, fix",
    [
        (
            {"inputs": {"question": "Q"}, "outputs": {"answer": "Gold"}},
            "LangSmith dataset.*--map response=outputs.answer",
        ),
        (
            {"trace": "t", "parent_span_id": "p", "input": "Q", "output": "end"},
            "one span of a trace",
        ),
        (
            {"messages": [{"role": "user", "content": [{"type": "words", "text": "Q"}]}]},
            "unknown type 'words'",
        ),
    ],
)
def test_a_row_whose_answer_would_be_a_guess_is_refused(row, fix):
    with pytest.raises(ConfigError, match=fix):
        list(read_interactions([row]))
