"""One trace is one row, whichever tool exported it."""

import csv
import json
from pathlib import Path

import pandas
import pytest

from caims_core import ConfigError
from caims_evals import read_interactions
from cli_support import caims, printed
from export_support import ANSWER, EXPORTS, PASSAGE, QUESTION, SYSTEM, langsmith, phoenix, run
from support import said, write_rows

forms = pytest.mark.parametrize("form", EXPORTS.values(), ids=EXPORTS)


def check(row):
    assert (row.question, row.response, row.context) == (QUESTION, ANSWER, (PASSAGE,))
    assert [message.content for message in row.history] == [SYSTEM, "Hi.", "Hello."]
    (call,), result = row.steps[0].tool_calls, row.steps[1].content
    assert (call.name, json.loads(call.arguments), result, len(row.steps)) == (
        "weather",
        {"city": "Bergen"},
        "rain",
        2,
    )


@forms
@pytest.mark.parametrize("dump", [json.dumps, lambda rows: "\n".join(map(json.dumps, rows))])
def test_a_trace_has_its_system_prompt_history_steps_and_passages(form, dump):
    mixed = zip(form(), form(run("Snow?"), "u"), strict=True)
    Path("export").write_text(dump([row for pair in mixed for row in pair]))
    first, second = read_interactions("export")
    check(first)
    assert (first.id, second.id, second.question, first.conversation_id) == (
        "t",
        "u",
        "Snow?",
        None,
    )
    assert [one["tool_calls"] for one in printed(caims("audit", "export", "--json"))] == [1, 1]


@pytest.mark.parametrize("name", ["phoenix", "mlflow_table"])
def test_a_table_of_spans_is_read_from_csv_parquet_and_memory(name):
    frame = pandas.DataFrame(EXPORTS[name]())
    frame.to_csv("spans.csv")
    frame.to_parquet("spans.parquet")
    for source in ("spans.csv", "spans.parquet", frame):
        check(*read_interactions(source))
    assert [
        printed(caims("audit", f"spans.{end}", "--json"))[0]["tool_calls"]
        for end in ("csv", "parquet")
    ] == [1, 1]


@forms
def test_with_nothing_on_the_root_the_last_model_call_outside_a_tool_decides(form):
    steps = run()
    steps[0] = (*steps[0][:3], None, None)
    steps.append(steps.pop(4))
    (row,) = read_interactions(write_rows(form(steps)))
    assert (row.question.endswith(QUESTION), row.response) == (True, ANSWER)


@forms
def test_a_trace_with_no_answer_is_a_bad_row_that_can_still_be_audited(form):
    unfinished = [(*run()[0][:4], None), *run()[1:-1]]
    file = write_rows([*form(unfinished), *form(None, "u")])
    result = caims("score", file, "--judge", "mock")
    assert (result.returncode, "(t): the trace has no answer" in result.stderr) == (2, True)
    assert len(printed(caims("score", file, "--judge", "mock", "--skip-invalid", "--json"))) == 1
    assert len(printed(caims("audit", file, "--json"))) == 2


@pytest.mark.parametrize(
    "output, response",
    [
        ({"result": ANSWER, "source_documents": [{"page_content": "x"}]}, ANSWER),
        ({"verdict_text": ANSWER, "cycles": 2}, ANSWER),
        ({"writer": {"messages": [{"type": "ai", "content": ANSWER}]}}, ANSWER),
        ({"category": "weather", "urgent": False}, '{"category": "weather", "urgent": false}'),
    ],
)
def test_an_applications_own_keys_are_opened_and_a_structured_answer_is_not(output, response):
    steps = [(*run()[0][:3], {"args": [QUESTION], "kwargs": {}}, output), *run()[1:]]
    (row,) = read_interactions(write_rows(langsmith(steps)))
    assert (row.question, row.response) == (QUESTION, response)


def test_a_state_that_cannot_be_opened_is_refused_and_a_map_settles_it():
    file = write_rows(
        langsmith([(*run()[0][:4], {"question": QUESTION, "draft": "No."}), *run()[1:]])
    )
    with pytest.raises(
        ConfigError, match=r"keys are question, draft\. Choose with --map response=output\.KEY"
    ):
        list(read_interactions(file))
    for path in ("output.draft", "outputs.draft"):
        (row,) = read_interactions(file, columns={"response": path})
        check(row.model_copy(update={"response": row.response.replace("No.", ANSWER)}))


def test_langfuses_batch_export_makes_a_conversation_of_a_session():
    with Path("batch.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["id", "timestamp", "sessionId", "bookmarked", "input", "output", "thumbs"])
        for name, hour in (("b", 11), ("a", 10)):
            ends = (
                json.dumps(json.dumps({"message": f"Q{name}"})),
                json.dumps({"reply": f"A{name}"}),
            )
            table.writerow([name, f"2026-01-01T{hour}:00:00Z", "s", "false", *ends, "up"])
    verdicts = printed(
        caims("score", "batch.csv", "--judge", "mock", "--rubric", "caims-2", "--json")
    )
    last = verdicts[-1]["interaction"]
    assert [m["content"] for m in last["history"]] + [last["question"]] == ["Qa", "Aa", "Qb"]
    assert (last["turn"], last["metadata"]["thumbs"]) == (2, "up")


def test_hidden_content_is_never_judged_and_depth_is_limited():
    hidden = [
        row | {k: "__REDACTED__" for k in row if k.endswith(("value", "content"))}
        for row in phoenix()
    ]
    assert "holds no question" in said(caims("score", write_rows(hidden), "--judge", "mock"))
    deep = [row | {"attributes.input.value": "[" * 200 + "]" * 200} for row in phoenix()]
    assert "nested 100 levels" in said(caims("score", write_rows(deep), "--judge", "mock"))
