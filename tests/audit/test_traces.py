"""Reading traces, and ``caims audit``."""

import json
from pathlib import Path

import pytest
import zstandard

from audit_support import worked_example
from caims_core.audit import assess
from caims_evals import read_interactions
from cli_support import caims, printed
from support import GPT, said
from trace_support import (
    anthropic,
    atif,
    claude_code,
    codex,
    deepseek,
    flat_spans,
    lines,
    openai,
    openhands,
    openhands_sdk,
    otlp,
    spans,
)


def save(content, name="trace.json"):
    Path(name).parent.mkdir(exist_ok=True)
    content = content if isinstance(content, str | bytes) else json.dumps(content, indent=1)
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def audited(content):
    (found,) = printed(caims("audit", save(content), "--json"))
    return found


@pytest.mark.parametrize(
    "harness, failed_by, compactions",
    [
        (openai, "text", None),
        (anthropic, "flag", None),
        (claude_code, "flag", 1),
        (codex, "exit_code", 1),
        (deepseek, "exit_code", 1),
        (openhands, "exit_code", 1),
        (openhands_sdk, "flag", 1),
        (atif, "text", 1),
        (otlp, "flag", None),
        (flat_spans, "flag", None),
    ],
)
def test_every_harness_gives_the_worked_example_to_the_audit_and_to_a_judge(
    harness, failed_by, compactions
):
    found = audited(harness())
    assert (found["signals"], found["level"]) == (assess(worked_example()).signals, 4)
    assert (found["tool_calls"], found["steps"], found["failed_calls"]) == (8, 8, 1)
    assert (found["failed_by"][failed_by], found["compactions"]) == (1, compactions)
    (interaction,) = read_interactions("trace.json")
    assert (interaction.question, len(interaction.steps), interaction.response) == (
        "Go.",
        16,
        "Done.",
    )


def test_a_response_that_spans_lines_is_one_step_and_a_sub_agents_own_file_is_read():
    def line(kind, part, id=None):
        return {"type": kind, "isSidechain": True, "message": {"id": id, "content": [part]}}

    events = []
    for id in "ab":
        events += [
            line("assistant", {"type": "tool_use", "id": id, "name": "Read", "input": {}}, "m")
        ]
        events += [
            line("user", {"type": "tool_result", "tool_use_id": id, "content": "Error: quoted"})
        ]
    found = audited(lines(events))
    assert (found["tool_calls"], found["steps"], found["failed_calls"]) == (2, 1, 0)


def test_swe_agents_actions_become_tools_with_paths():
    state = {"open_file": "/repo/a.py"}
    steps = [
        {"action": 'create "a.py"', "observation": "", "state": "{}"},
        {
            "action": "edit 1:1\nx",
            "observation": "Your proposed edit has introduced new syntax error(s)",
            "state": state,
        },
        {"action": "edit 1:1\nx = 1", "observation": "", "state": json.dumps(state)},
        {"action": "python a.py", "observation": "", "state": state},
    ]
    found = audited({"trajectory": steps, "history": openai()})
    assert [call["name"] for call in found["calls"]] == ["create", "edit", "edit", "bash"]
    assert (
        found["failed_by"]["text"],
        found["signals"]["recoveries"],
        found["signals"]["injectionLoops"],
    ) == (1, 1, 1)


@pytest.mark.parametrize("wrapped", [False, True])
def test_mini_swe_agents_three_ways_to_give_a_command(wrapped):
    call = {"id": "t", "function": {"name": "x", "arguments": '{"command": "cat a.py"}'}}
    messages = [
        {"role": "assistant", "content": "So:\n```bash\necho 1 > a.py\n```"},
        {"role": "user", "content": "<returncode>0</returncode> Error: quoted"},
        {"role": "assistant", "content": "", "extra": {"actions": [{"command": "sh a.py"}]}},
        {"role": "user", "content": "no", "extra": {"returncode": 2}},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "t", "content": "1"},
    ]
    found = audited(
        {"messages": messages, "trajectory_format": "mini-swe-agent-1.1"} if wrapped else messages
    )
    assert (found["tool_calls"], found["failed_by"]["exit_code"], found["failed_calls"]) == (
        3,
        1,
        1,
    )
    assert (found["signals"]["selfReadbacks"], found["signals"]["injectionLoops"]) == (1, 2)


def test_gaps_in_a_trace_are_warned_of():
    without = atif()
    without["steps"][1]["tool_calls"] = []
    assert "results but no calls" in audited(without)["warnings"][0]
    bare = [span | {"attributes": dict(list(span["attributes"].items())[:2])} for span in spans()]
    assert (
        "no recorded arguments, whose paths cannot be followed: 8" in audited(bare)["warnings"][-1]
    )


@pytest.mark.parametrize("log", [claude_code(), codex(), deepseek(), lines(openai())], ids=range(4))
def test_a_log_that_is_cut_off_gives_its_whole_lines_and_a_warning(log):
    whole = log[: log.index("\n", log.index("python src/b.py")) + 1]
    found = audited(whole.encode() + '{"type": "caf\u00e9'.encode()[:-1])
    assert (found["tool_calls"], "cut off in its last line" in found["warnings"][0]) == (7, True)
    result = caims("audit", save(whole + '{"type\n' + log))
    assert (result.returncode, f"line {whole.count(chr(10)) + 1}" in result.stderr) == (2, True)


def test_a_compressed_log_is_read_across_its_frames_even_while_being_written():
    frames = [zstandard.compress(line.encode()) for line in deepseek().splitlines(keepends=True)]
    assert audited(b"".join(frames))["signals"] == audited(deepseek())["signals"]
    found = audited(b"".join(frames)[:-9])
    assert (found["tool_calls"], "cut off" in found["warnings"][0]) == (8, True)


@pytest.mark.parametrize(
    "content",
    [
        "",
        "Just some notes.",
        "question,response\nq,r",
        {"name": "a package", "version": "1"},
        [{"question": "q", "response": "r"}],
        [],
        [1, 2],
        b"\x89PNG",
    ],
    ids=str,
)
def test_an_unrecognised_file_lists_the_known_formats_and_is_never_l1(content):
    result = caims("audit", save(content))
    assert (result.returncode, result.stdout) == (2, "")
    assert "Claude Code" in result.stderr and "OpenTelemetry" in result.stderr


def test_one_trace_shows_its_evidence_before_its_level():
    shown = said(caims("audit", save(openai())))
    order = [
        "HOT-2 a monitor",
        "4 4 edit fs",
        "lacks GWT-2",
        "Level L4",
        "no measure of consciousness",
    ]
    assert [shown.index(words) for words in order] == sorted(shown.index(words) for words in order)
    assert (
        "| HOT-2 | a monitor tells signal from noise | satisfied | recoveries: 1 | 4-5 |"
        in caims("audit", "trace.json", "--markdown").stdout
    )
    assert (
        printed(caims("audit", "trace.json", "--family", "bash=other", "--json"))[0]["signals"][
            "injectionLoops"
        ]
        == 1
    )


def test_one_bad_file_in_a_folder_does_not_stop_the_rest():
    save("{", "runs/a.json"), save(codex(), "runs/b.jsonl"), save("Notes", "runs/README.md")
    save(openai()[:3], "runs/more/c.json")
    result = caims("audit", "runs", "-o", "all.json")
    assert (result.returncode, result.stderr.count("Error:")) == (2, 1)
    assert "2 traces: 1 at L1, 1 at L4. 1 file could not be read." in said(result)
    assert [one["level"] for one in json.loads(Path("all.json").read_text())["audits"]] == [4, 1]


def test_a_judge_sees_a_traces_calls_and_failures(server):
    assert caims("score", save(codex()), "--judge", GPT).returncode == 0
    assert '<tool_result name="edit" exit_code="1">' in server.received[0].judged
