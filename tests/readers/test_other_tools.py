"""The exports of labelling tools and chat apps, tools' definitions, and OpenTelemetry's events."""

import json

import pytest

from caims_core import ConfigError, Interaction, Scorer
from caims_evals import read_interactions
from support import CASES, Scripted, answer, fault, faults, write_rows

FOLDER = CASES / "release-2"
SCHEMA = {"type": "object", "properties": {"order": {"type": "integer"}}}
CANCEL = {"name": "cancel", "description": "Cannot be undone.", "parameters": SCHEMA}
ASKED = [{"role": "user", "content": "Cancel it."}]


def read(*rows, **options):
    return list(read_interactions(write_rows(rows), **options))


@pytest.mark.parametrize(
    "name, fields",
    [
        ("label_studio.json", {"question": "What is 1 + 1?", "response": "It is 2."}),
        ("azure_eval.json", {"response": "At 8:00.", "reference": "At 9:00."}),
        ("open_webui_export.json", {"question": "What is 12 x 12?", "response": "144"}),
        ("open_webui_chat.json", {"question": "What is 12 x 12?", "response": "144"}),
        ("librechat.json", {"question": "What is 12 x 12?", "response": "144", "steps": ()}),
        ("numbered_criteria.csv", {"criteria": ("Mentions the app", "Gives no phone number")}),
    ],
)
def test_an_export_is_read_with_no_flag(name, fields):
    row = next(read_interactions(FOLDER / name))
    assert {key: getattr(row, key) for key in fields} == fields


@pytest.mark.parametrize("empty", ["", [], None])
def test_a_column_that_is_empty_on_every_row_is_never_chosen(empty):
    row = {"question": "Q?", "answer": "A.", "prediction": empty}
    assert [one.response for one in read(row, row)] == ["A.", "A."]


def test_a_column_that_is_empty_only_on_some_rows_is_still_the_response():
    rows = ({"question": "Q?", "answer": "Gold.", "prediction": text} for text in ("", "Mine."))
    assert [one.response for one in read(*rows)] == ["", "Mine."]


def test_an_empty_list_of_predictions_is_no_answer():
    with pytest.raises(ConfigError, match="no response"):
        read({"question": "Q?", "predictions": []})


def test_a_greeting_is_no_turn_and_messages_in_a_row_are_one():
    chat = [("bot", "Hello!"), ("user", "Limit?"), ("bot", "Wait."), ("bot", "500.")]
    messages = [{"sender": who, "text": text} for who, text in chat]
    (turn,) = read({"messages": messages}, every_turn=True)
    assert (turn.history[0].content, turn.steps[0].content, turn.response) == (
        "Hello!",
        "Wait.",
        "500.",
    )
    with pytest.raises(ConfigError, match="only a greeting"):
        read({"messages": messages[:2]})


@pytest.mark.parametrize(
    "row", list(read_interactions(FOLDER / "quotes.jsonl")), ids=lambda r: r.id
)
def test_a_true_quote_is_found_across_markup(row):
    quote = row.question.partition('quote="')[2].removesuffix('"]]')
    (finding,) = Scorer(Scripted(faults(fault(quote=quote)))).score(row).findings
    assert finding.found
    marked = row.response[finding.start : finding.end]
    assert [*filter(str.isalnum, marked)] == [*filter(str.isalnum, quote)]


def test_markup_does_not_make_another_figure_match():
    judge = Scripted(faults(fault(quote="It is 23")))
    assert not Scorer(judge).score(answer("It is 2*3.")).findings[0].found


@pytest.mark.parametrize(
    "tools",
    [
        [CANCEL],
        [{"type": "function", "function": CANCEL}],
        [{"name": "cancel", "description": "Cannot be undone.", "input_schema": SCHEMA}],
        [{"functionDeclarations": [CANCEL]}],
        [{"toolSpec": CANCEL | {"parameters": None, "inputSchema": {"json": SCHEMA}}}],
        json.dumps([CANCEL]),
    ],
)
def test_tools_are_read_in_each_vendors_shape_from_a_column_or_a_request(tools):
    request = {"model": "m", "messages": ASKED, "tools": tools}
    rows = read(
        {"question": "Q?", "response": "A.", "tools": tools},
        {"input": request, "output": "A."},
        {"request": request, "response": "A."},
    )
    assert [[tool.model_dump() for tool in row.tools] for row in rows] == [[CANCEL]] * 3


def test_a_list_of_tools_names_stays_metadata():
    (row,) = read({"question": "Q?", "response": "A.", "tools": ["search"]})
    assert (row.tools, row.metadata) == ((), {"tools": ["search"]})


def test_only_a_row_with_tools_gets_their_section_and_it_stays_comparable():
    scorer = Scorer(judge := Scripted())
    plain, tooled = (scorer.score(answer(tools=tools)) for tools in ([], [CANCEL]))
    assert ["# Tools" in request.system for request in judge.requests] == [False, True]
    assert '<tool name="cancel">Cannot be undone.\nParameters: {' in judge.judged
    assert plain.provenance.prompt_hash == tooled.provenance.prompt_hash
    assert (
        Interaction.model_validate_json(tooled.interaction.model_dump_json()) == tooled.interaction
    )


def pairs(fields):
    texts = {key: v if isinstance(v, str) else json.dumps(v) for key, v in fields.items()}
    return [{"key": key, "value": {"stringValue": text}} for key, text in texts.items()]


def otlp(attributes=None, events=()):
    span = {"traceId": "t", "spanId": "s", "name": "chat", "startTimeUnixNano": "1"}
    span["attributes"] = pairs({"gen_ai.operation.name": "chat"} | (attributes or {}))
    span["events"] = [{"name": name, "attributes": pairs(fields)} for name, fields in events]
    return {"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}


def logs(*events):
    ids = {"traceId": "t", "spanId": "s", "timeUnixNano": "2"}
    records = [
        ids | {"eventName": name, "body": {"kvlistValue": {"values": pairs(body)}}}
        for name, body in events
    ]
    return {"resourceLogs": [{"scopeLogs": [{"logRecords": records}]}]}


SAID = [{"role": "assistant", "parts": [{"type": "text", "content": "Done."}]}]
WHOLE = {"gen_ai.input.messages": ASKED, "gen_ai.output.messages": SAID}
EACH = [
    ("gen_ai.user.message", {"content": "Cancel it."}),
    ("gen_ai.choice", {"message": {"content": "Done."}}),
]


@pytest.mark.parametrize(
    "lines",
    [
        [otlp(events=[("gen_ai.client.inference.operation.details", WHOLE)])],
        [otlp(events=EACH)],
        [otlp(), logs(*EACH)],
        [logs(*EACH)],
    ],
)
def test_opentelemetrys_messages_are_read_from_events(lines):
    (row,) = read(*lines)
    assert (row.question, row.response) == ("Cancel it.", "Done.")


def test_a_providers_own_tool_call_is_a_step_and_not_the_answer():
    search = {"type": "web_search", "query": "orders"}
    parts = [
        {"type": "server_tool_call", "id": "1", "name": "web_search", "server_tool_call": search},
        {"type": "server_tool_call_response", "id": "1", "server_tool_call_response": {"hit": 7}},
        *SAID[0]["parts"],
    ]
    said = {"gen_ai.output.messages": [{"role": "assistant", "parts": parts}]}
    (row,) = read(otlp(WHOLE | said | {"gen_ai.tool.definitions": [CANCEL]}))
    call, result = row.steps
    assert (row.response, result.content) == ("Done.", '{"hit": 7}')
    assert ("orders" in call.tool_calls[0].arguments, row.tools[0].name) == (True, "cancel")
