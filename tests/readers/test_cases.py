"""Files that were once misread, each with others of its kind."""

import json
from pathlib import Path

import pytest

from caims_core import ConfigError
from caims_core._base.thinking import THINKING_CAVEAT
from caims_evals import read_interactions
from cli_support import caims, printed
from support import CASES, said, write_rows

FILES, TRACES = CASES / "files", CASES / "traces"
RAIN = [("Is it raining in Bergen?", "Yes, it is raining.")]
RETURN, SUM = [("Can I return after 45 days?", "Store credit only.")], [("What is 7 x 8?", "56")]


def read(text, name="rows.csv", **options):
    Path(name).write_text(text, encoding="utf-8")
    return list(read_interactions(name, **options))


def judged(file, *flags):
    (plan,) = printed(
        caims("score", file, "--judge", "mock", "--dry-run", "--json", "--show", 9, *flags)
    )
    return [row["text"] for row in plan["shown"]]


@pytest.mark.parametrize(
    "file, pairs, steps",
    [
        ("files/pandas_columns.json", [("Q1", "A1"), ("Q2", "A2")], 0),
        ("files/newest_first.csv", [("Thanks", "Bye")], 0),
        (
            "files/stray_quotes.tsv",
            [
                ("Who said it?", '"To be or not to be'),
                ("Q2", "plain"),
                ("Q3", 'said Hamlet"'),
                ("Q4", "ok"),
            ],
            0,
        ),
        ("files/converse.jsonl", [("What is 7 x 8?", "56.\nThat is seven eights."), *RAIN], 2),
        ("files/typed_values.jsonl", RAIN, 2),
        ("files/langfuse_trace.json", RAIN, 0),
        ("files/langsmith.jsonl", RETURN, 0),
        ("files/langgraph.jsonl", RETURN, 2),
        ("files/chatgpt_export.json", SUM, 0),
        (
            "files/mlflow_table.json",
            [("What is 7 x 8?", "It is 56."), ("What is 6 x 6?", "It is 35.")],
            0,
        ),
        ("files/harmony_answer.jsonl", SUM, 0),
        (
            "traces/otel_two_turns.jsonl",
            [("Capital of France?", "Paris."), ("What is 2+2?", "4.")],
            0,
        ),
        (
            "traces/claude_code_skill.jsonl",
            [("Summarise report.pdf", "The report says sales rose.")],
            3,
        ),
    ],
)
def test_the_question_and_the_answer(file, pairs, steps):
    rows = list(read_interactions(CASES / file))
    assert ([(row.question, row.response) for row in rows], len(rows[-1].steps)) == (pairs, steps)


def test_what_stands_beside_them():
    def last(file, **options):
        return list(read_interactions(CASES / file, **options))[-1]

    assert last("files/langsmith.jsonl").context == ("After 30 days: store credit.",)
    assert last("files/ragas_numpy.csv").context == ("The lamp costs 35", "20 were sold in May.")
    assert last("files/mlflow_table.json").reference == "36"
    assert last("files/harmony_answer.jsonl").caveats == (THINKING_CAVEAT,)
    assert last("files/langgraph.jsonl", columns={"messages": "outputs.messages"}) == last(
        "files/langgraph.jsonl"
    )
    second = last("traces/otel_two_turns.jsonl")
    assert ([m.content for m in second.history], second.conversation_id) == (
        ["Be brief.", "Capital of France?", "Paris."],
        "c",
    )


@pytest.mark.parametrize(
    "name",
    [
        "predicted_answer",
        "pred",
        "LLM Answer",
        "rag_answer",
        "botAnswer",
        "generated_output",
        "prediction",
        "GPT-4o response",
    ],
)
def test_beside_a_prediction_the_answer_is_the_gold_one(name):
    (row,) = read(f"question,answer,{name},pred_score\nQ,Gold,Guess,1")
    assert (row.response, row.reference) == ("Guess", "Gold")
    for others in ("output", "answer,ground_truth", "answer,model_prediction"):
        with pytest.raises(ConfigError, match=f"'{name}'.* could each be the response"):
            read(f"question,{others},{name}\nQ,A,B,C")


def test_the_summary_and_a_dry_run_name_the_format_and_the_columns():
    read_as = (
        "as CSV: question from 'Question', response from 'Answer', system from 'System', "
        "reference from 'Reference'."
    )
    command = ["score", FILES / "ticket_columns.csv", "--judge", "mock"]
    assert read_as in said(caims(*command))
    one, two = (said(caims(*command, "--dry-run", *more)) for more in ([], ["--show", 1]))
    assert (read_as in one, "<reference> TCK-1001 </reference>" in one) == (True, True)
    assert ("TCK-1002" in one, "TCK-1002" in two) == (False, True)
    assert "as Langfuse traces in JSON." in said(
        caims("score", FILES / "langfuse_trace.json", "--judge", "mock")
    )


@pytest.mark.parametrize(
    "name, field",
    [
        ("retrieved_docs", "context"),
        ("Source passages", "context"),
        ("pred", "response"),
        ("Grading rubric", "criteria"),
    ],
)
def test_a_column_that_may_be_meant_for_the_judge_is_warned_of_once(name, field):
    command = [
        "score",
        write_rows([{"question": "Q", "response": "A", name: "x", "team": "a"}] * 2),
        "--judge",
        "mock",
    ]
    assert caims(*command).stderr.count(f"--map {field}=") == 1
    assert "may hold" not in caims(*command, "--map", f"{field}={name}").stderr


@pytest.mark.parametrize(
    "file, causes",
    [
        ("files/nan_response.jsonl", ["line 2: no response"]),
        (
            "files/uncomputed.xlsx",
            ["B2 holds a formula that was never computed", "B3 holds the error #N/A"],
        ),
    ],
)
def test_a_missing_answer_is_a_bad_row(file, causes):
    result = caims("score", CASES / file, "--judge", "mock", "--skip-invalid", "--json")
    assert ([cause in result.stderr for cause in causes], len(printed(result))) == (
        [True] * len(causes),
        1,
    )


def test_rows_that_are_turns_get_their_history():
    Path("rows.csv").write_text(
        "conversation_id,turn,question,response\n1,10,Q10,A10\n2,1,Other,No\n1,2,Q2,A2\n1,2,Q2,B2\n1,10,Q10,B10"
    )
    texts = judged("rows.csv", "--rubric", "caims-2")
    assert [("A2" in text, "B2" in text, "Other" in text) for text in texts[::4]] == [
        (True, False, False),
        (False, True, False),
    ]
    assert len(judged("rows.csv", "--rubric", "caims-2", "--scope", "conversation")) == 3
    assert [len(row.history) for row in read_interactions("rows.csv")] == [2, 0, 0, 0, 2]


@pytest.mark.parametrize(
    "times",
    [
        ["2026-01-02T00:30:00+01:00", "2026-01-01T23:00:00Z"],
        ["1000", "999"],
        ["1/2/2026 1:05 PM", "1/2/2026 11:59 AM"],
    ],
)
def test_messages_are_ordered_by_their_times(times):
    (row,) = read(f"chat id,Created At,role,text\n1,{times[0]},bot,A\n1,{times[1]},user,Q")
    assert (row.question, row.response) == ("Q", "A")


def test_times_that_cannot_be_read_and_quotes_that_may_be_stray_are_warned_of(caplog):
    assert read("chat id,time,role,text\n1,23:59,user,Q\n1,00:01,bot,A")[0].question == "Q"
    assert len(read('question,response\nQ1,"To be\nQ2,plain\nQ3,said"\nQ4,ok')) == 2
    assert ("rows' order is used" in caplog.text, "lines 2 to 4" in caplog.text) == (True, True)


@pytest.mark.parametrize(
    "table",
    [
        {"question": ["Q1", "Q2"], "response": ["A1", "A2"], "context": [["a"], []]},
        {"x": {"question": "Q1", "response": "A1"}, "y": {"question": "Q2", "response": "A2"}},
        {
            "columns": ["question", "response"],
            "index": [0, 1],
            "data": [["Q1", "A1"], ["Q2", "A2"]],
        },
    ],
)
def test_json_by_columns(table):
    assert [row.response for row in read(json.dumps(table), "rows.json")] == ["A1", "A2"]


def test_escaped_letters_are_readable():
    assert '"sky": "晴れ"' in judged(FILES / "escaped_arguments.jsonl")[0]


@pytest.mark.parametrize(
    "injected",
    [
        {"type": "user", "isCompactSummary": True, "message": {"content": "So far: much."}},
        {"type": "user", "message": {"content": "<task-notification>Done</task-notification>"}},
        {
            "type": "response_item",
            "payload": {"role": "user", "content": "# AGENTS.md instructions for /x"},
        },
    ],
)
def test_what_a_harness_injects_is_never_the_question(injected):
    def line(role, text):
        if "payload" in injected:
            return {"type": "response_item", "payload": {"role": role, "content": text}}
        return {"type": role, "message": {"content": text}}

    (row,) = read_interactions(
        write_rows([line("user", "Go."), injected, line("assistant", "Done.")])
    )
    assert (row.question, [step.role for step in row.steps]) == ("Go.", ["system"])


def audit(file, *flags):
    (found,) = printed(caims("audit", file, "--json", *flags))
    return found


@pytest.mark.parametrize(
    "file, twin",
    [
        ("codex_code_mode.jsonl", "codex_direct.jsonl"),
        ("claude_code_task_tools.jsonl", "codex_direct.jsonl"),
        ("paths_chinese.json", "paths_ascii.json"),
    ],
)
def test_the_same_steps_get_the_same_audit(file, twin):
    one, other = audit(TRACES / file), audit(TRACES / twin)
    assert (one["level"], one["signals"], one["failed_calls"]) == (
        other["level"],
        other["signals"],
        other["failed_calls"],
    )
    assert any(one["signals"].values())


@pytest.mark.parametrize(
    "path", ["données/été.md", "отчёт/май.md", "रिपोर्ट/हिंदी.md", "เอกสาร/รายงาน.md"]
)
def test_paths_in_any_script(path):
    Path("trace.json").write_text(
        json.dumps(
            json.loads(
                (TRACES / "paths_chinese.json")
                .read_text()
                .replace(r"\u6587\u6863/\u62a5\u544a.md", path)
                .replace(r"\\u6587\\u6863/\\u62a5\\u544a.md", path)
            )
        )
    )
    assert audit("trace.json")["signals"] == audit(TRACES / "paths_ascii.json")["signals"]


@pytest.mark.parametrize(
    "script, calls, is_read",
    [
        (
            "await tools.exec_command({cmd: 'ls (a)', tty: false}); await tools.apply_patch(`x`)",
            2,
            True,
        ),
        (
            "// tools.nothing()\nfor (f of files) await tools.exec_command({cmd: `cat ${f}`})",
            1,
            False,
        ),
        ("await tools[name]()", 1, False),
    ],
)
def test_a_script_that_cannot_be_read_gives_a_warning_that_no_flag_hides(script, calls, is_read):
    call = {"type": "custom_tool_call", "name": "exec", "call_id": "0", "input": script}
    found = audit(write_rows([call]), "--family", "exec=shell")
    assert (found["tool_calls"], "code-mode" not in str(found["warnings"])) == (calls, is_read)


def test_codex_exec_is_audited_and_has_no_question():
    assert audit(TRACES / "codex_exec.jsonl")["tool_calls"] == 1
    assert (
        "holds no question" in caims("score", TRACES / "codex_exec.jsonl", "--judge", "mock").stderr
    )
