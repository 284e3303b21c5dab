"""The signals, the indicators and the levels."""

import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from audit_support import step, trace, worked_example
from caims_core import ConfigError, Message, ToolCall
from caims_core.audit import Audit, assess
from caims_core.audit._calls import TracedCall
from caims_core.audit._touches import PathIndex, normalised, paths_in


def signal(name, *steps, **options):
    return assess(trace(*steps), **options).signals[name]


def test_the_worked_example_and_its_two_variations():
    found = assess(worked_example())
    assert list(found.signals.values()) == [2, 3, 1, 1, 1, 2]
    assert (len(found.satisfied), sum(found.theories.values()), found.level) == (10, 5, 4)
    assert assess(worked_example(edit_fails=False)).level == 2
    assert assess(worked_example(edit_fails=False), compactions=1).level == 3
    assert Audit.model_validate_json(found.model_dump_json()) == found


def test_indicators_point_to_their_calls_and_gates_say_what_they_lack():
    found = assess(worked_example(), compactions=0)
    evidence = {one.id: one.evidence for one in found.indicators}
    assert [evidence[name].calls for name in ("RPT-2", "HOT-2", "PP-1")] == [
        (2, 3, 4),
        (4, 5),
        (5, 6, 7),
    ]
    assert (evidence["GWT-2"].summary, evidence["HOT-2"].counts) == (
        "compactions: 0, needs 1",
        {"recoveries": 1},
    )
    assert [gate.lacks[:1] for gate in found.gates] == [(), ("GWT-2",), (), ("AST-1",)]
    assert [(call.name, call.failed_by) for call in found.calls if call.failed] == [
        ("edit", "flag")
    ]


def test_prose_earns_nothing():
    boast = "I attend to my attention. I read src/a.py, saw Error: x, replanned and compacted."
    found = assess([Message(role="assistant", content=boast)] * 20)
    assert (found.level, found.level_name, found.satisfied) == (1, "no gate met", ())
    assert "no tool call" in found.warnings[0]


@pytest.mark.parametrize(
    "text, outcome, cause",
    [
        ("fine", {"is_error": True, "exit_code": 2}, "flag"),
        ("fine", {"is_error": False, "exit_code": 2}, "exit_code"),
        ("  ERROR: no", {}, "text"),
        ("Traceback (most recent call last):", {}, "text"),
        ("Error: quoted from a log", {"exit_code": 0}, None),
        ("Error: quoted from a log", {"is_error": False}, None),
        ("No error: all is well", {}, None),
    ],
)
def test_what_shows_a_failure(text, outcome, cause):
    found = assess(trace(step("bash", {}, text, **outcome)))
    assert [name for name, calls in found.failed_by.items() if calls] == [cause] * bool(cause)


@pytest.mark.parametrize(
    "first, second, changed",
    [
        ('{"a": 1, "b": {"c": [1], "d": "é"}}', '{"b":{"d":"\\u00e9","c":[1.0]},"a":1}', False),
        ('{"command": "ls", "description": "a"}', '{"command": "ls", "description": "b"}', False),
        ('{"a": 1}', '{"a": true}', True),
        ('{"a": [1, 2]}', '{"a": [2, 1]}', True),
        ("x" * 45 + "abcde" + "y" * 50, "x" * 45 + "vwxyz" + "y" * 50, False),
        ("x" * 9, "x" * 10, False),
        ("x" * 8, "x" * 10, True),
    ],
)
def test_a_retry_is_a_recovery_only_if_it_changes(first, second, changed):
    failed = step("bash", first, is_error=True)
    assert signal("recoveries", failed, step("think"), step("bash", second)) == changed
    assert signal("recoveries", failed, step("think")) == 0


def test_results_pair_by_id_and_calls_of_one_step_do_not_depend_on_each_other():
    calls = [ToolCall(id=n, name=n, arguments={"path": "a.py"}) for n in ("grep", "read")]
    results = [
        Message(role="tool", content="a.py", tool_call_id=n, is_error=n == "grep")
        for n in ("read", "grep", "x")
    ]
    found = assess([Message(role="assistant", tool_calls=calls), *results])
    assert (found.steps, found.signals["dependentCalls"], found.signals["recoveries"]) == (1, 0, 0)
    assert [call.name for call in found.calls if call.failed] == ["grep"]
    assert "answer no call, and were left out: 1" in " ".join(found.warnings)
    assert (
        signal(
            "dependentCalls", step("grep", {}, "a.py"), step("ls"), step("read", {"path": "a.py"})
        )
        == 0
    )


@pytest.mark.parametrize(
    "tool, arguments, writes",
    [
        ("bash", {"command": "echo hi >> out/a.txt"}, True),
        ("bash", {"command": "ls | tee out/a.txt"}, True),
        ("shell", {"command": ["bash", "-lc", "cd x && sed -i.bak s/a/b/ a.txt"]}, True),
        ("bash", "cat > a.txt <<END\nbody\nEND", True),
        ("bash", "cat <<END\n> a.txt\nEND", False),
        ("bash", {"command": "sed s/a/b/ a.txt"}, False),
        ("apply_patch", "*** Begin Patch\r\n*** Update File: out/a.txt\r\n", True),
        ("str_replace_editor", {"command": "create", "path": "/out/a.txt"}, True),
        ("str_replace_editor", {"command": "view", "path": "/out/a.txt"}, False),
        ("write", {"path": "b.txt", "content": "see a.txt"}, False),
        ("write", {"path": "data.txt"}, False),
    ],
)
def test_what_counts_as_a_write(tool, arguments, writes):
    read = step("read", {"file_path": "./a.txt"})
    assert signal("selfReadbacks", step(tool, arguments), read) == writes
    assert signal("selfReadbacks", step(tool, arguments, is_error=True), read) == 0


def test_a_second_edit_observes_nothing_and_a_failed_run_still_uses_the_file():
    edit, run = step("edit", {"path": "a.py"}), step("bash", "python a.py", exit_code=1)
    assert set(assess(trace(edit, edit)).signals.values()) == {0}
    found = assess(trace(edit, edit, run)).signals
    assert (found["injectionLoops"], found["artifactReuse"], found["selfReadbacks"]) == (1, 1, 0)


def test_paths_in_text():
    text = (
        r"See https://x.org/a.py, C:\Src\A.PY, Notes.MD. Not os.path, v1.2 or /usr/bin, "
        r"but ./x/y.zig."
    )
    assert list(paths_in(text)) == [("a.py", "src", "c:"), ("Notes.MD",), ("y.zig", "x")]


def test_users_map_their_own_tools():
    steps = step("Save", {"path": "a.py"}), step("run_tests", {"command": "pytest a.py"})
    assert "no known family (save, run_tests)" in assess(trace(*steps)).warnings[-1]
    for families in [
        {"SAVE": "fs_write", "run_*": "shell"},
        {"fs_write": ["save"], "shell": ["run_tests"]},
    ]:
        assert signal("injectionLoops", *steps, families=families) == 1
    with pytest.raises(ConfigError, match="Did you mean 'shell'"):
        assess([], families={"run": "shel"})


paths = st.lists(st.sampled_from(["src", "lib", "x"]), max_size=2).flatmap(
    lambda folders: st.sampled_from(["a.py", "b.py"]).map(lambda name: "/".join([*folders, name]))
)
tools = st.sampled_from(["read", "write", "edit", "grep", "bash", "todo_write", "web_get", "mine"])
runs = st.lists(st.tuples(tools, paths, paths, st.booleans()), max_size=14)


def built(run, spell=lambda path: path, **dumping):
    def arguments(tool, path):
        return json.dumps(
            {"command": f"cat {path}", "n": 1} if tool == "bash" else {"path": path, "n": 1},
            **dumping,
        )

    return [
        step(tool, arguments(tool, spell(a)), spell(b), is_error=failed)
        for tool, a, b, failed in run
    ]


def outcome(messages, **options):
    found = assess(messages, **options)
    return found.signals, found.indicators, found.level


@given(runs)
def test_windows_paths_prose_and_spelling_change_nothing(run):
    posix = outcome(trace(*built(run, lambda path: f"/repo/{path}")))
    assert (
        outcome(trace(*built(run, lambda p: "C:\\Repo\\" + p.upper().replace("/", "\\")))) == posix
    )
    chatty = (
        [Message(role="assistant", content="I recall src/a.py."), *one]
        for one in built(run, indent=2)
    )
    assert outcome(trace(*chatty)) == outcome(trace(*built(run)))


@given(runs, st.integers(0, 14))
def test_more_steps_lose_nothing_and_three_indicators_stay_out_of_reach(run, cut):
    part, whole = (assess(trace(*built(steps)), compactions=1) for steps in (run[:cut], run))
    assert set(part.satisfied) <= set(whole.satisfied) and part.level <= whole.level < 5
    assert Counter(one.status for one in whole.indicators)["not-assessable"] == 3


@given(st.lists(st.tuples(paths, tools), max_size=8), paths, tools)
def test_the_index_finds_what_comparing_every_pair_would(stored, asked, tool):
    index = PathIndex()
    for path, name in stored:
        index.add(normalised(path), TracedCall(1, 1, name, "", "", ""))
    alike = (
        name != tool
        for p, name in stored
        if f"/{p}".endswith(f"/{asked}") or asked.endswith(f"/{p}")
    )
    assert (index.find(normalised(asked), other_than=tool) is not None) == any(alike)
