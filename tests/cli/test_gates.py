"""A gate passes only on evidence about every row that it was meant to cover."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from caims_core import read_verdicts
from cli_support import caims, printed
from support import CASES, CLAUDE, GPT, said, scripted_rows, unused_url, write_rows

GATES = CASES / "gates"
CAIMS_2 = ["--rubric", "caims-2"]


def scored(rows, name, *flags):
    source = rows if isinstance(rows, Path) else write_rows(rows)
    caims("score", source, "-o", name, *flags)
    return name


def undecided(*command):
    result = caims(*command)
    assert (result.returncode, "Passed" in said(result)) == (3, False), said(result)
    return said(result)


def test_a_run_that_ran_out_of_credit_is_never_taken_for_whole(server):
    scored(GATES / "cut_base.jsonl", "base.jsonl")
    stopped = caims(
        "score", GATES / "cut_new.jsonl", "--concurrency", 1, "-o", "new.jsonl", "--json"
    )
    assert (stopped.returncode, "Kept 6 verdicts" in stopped.stderr) == (2, True)
    saved = list(read_verdicts("new.jsonl"))
    assert (
        [one.id for one in saved]
        == [one["id"] for one in printed(stopped)]
        == [f"q{i}" for i in range(40)]
    )
    assert [one.failures[0].kind for one in saved[6:]] == ["not_run"] * 34
    assert "6 of 40 scored" in undecided("rescore", "new.jsonl", "--fail-under", 80)
    assert "34 of 40 rows" in undecided(
        "compare", "base.jsonl", "new.jsonl", "--fail-on-regression"
    )
    assert caims("rescore", "new.jsonl", "--fail-under", 80, "--max-unscored", 34).returncode == 0


def test_rows_finished_behind_the_one_that_stopped_the_run_keep_their_place(server):
    rows = [row | {"id": "same"} for row in scripted_rows("all=71", "fault=no_credit", "all=73")]
    server.settings.latency = 0.05
    scored(rows, "v.jsonl", "--no-text")
    scores = [verdict.score for verdict in read_verdicts("v.jsonl")]
    assert scores in ([71, None, 73], [71, None, None])  # the third may not have been sent
    assert "Question" not in Path("v.jsonl").read_text()


def test_one_conversation_cannot_be_tested_for_a_regression(server):
    runs = [scored(GATES / f"one_session_{name}.csv", f"{name}.jsonl") for name in ("base", "new")]
    command = ["compare", *runs, "--fail-on-regression", "--max-new-failures", 99]
    assert "--map conversation_id=" in undecided(*command)
    for name in ("base", "new"):
        scored(GATES / f"one_session_{name}.csv", f"{name}.jsonl", "--map", "conversation_id=")
    assert caims(*command).returncode == 1


@pytest.mark.parametrize("flags, rows", [([], 50), (["--every-turn"], 100)])
def test_chats_without_ids_pair_although_an_earlier_turn_was_reworded(server, flags, rows):
    def chat(number, value, earlier):
        texts = [f"Hello {number % 25}", f"{earlier} [[standin all={value}]]", "And?", "So."]
        return {
            "messages": [
                {"role": ("user", "assistant")[i % 2], "content": t} for i, t in enumerate(texts)
            ]
        }

    base = scored([chat(i, 90, "Hi.") for i in range(50)], "a.jsonl", *flags)
    new = scored(
        [chat(i, 90, "Hi.") if i < 6 else chat(i, 12, "Hey.") for i in range(50)], "b.jsonl", *flags
    )
    result = caims("compare", base, new, "--fail-on-regression", "--json")
    assert (result.returncode, printed(result)[0]["n"]) == (1, rows)


def test_skipped_rows_are_missing_in_every_later_command(server):
    command = ["score", GATES / "mostly_null.jsonl", "--skip-invalid", "-o", "v.jsonl"]
    assert caims(*command).returncode == 0
    assert "99 of 100 rows skipped" in undecided(*command, "--fail-under", 70)
    caims("rescore", "v.jsonl", "--no-text", "-o", "bare.jsonl")
    undecided("rescore", "bare.jsonl", "--min", "eq=1")
    undecided("compare", "v.jsonl", "bare.jsonl", "--max-new-failures", 0)


@pytest.mark.parametrize(
    "rubric, bad, flags, code",
    [
        ("caims-1", 1, [], 3),
        ("caims-1", 3, ["--max-unscored", "15%"], 0),
        ("caims-2", 1, [], 3),
        ("caims-2", 1, ["--max-unscored", 1], 0),
        ("caims-2", 3, ["--limit", 5], 0),
    ],
)
def test_how_many_rows_may_be_skipped(rubric, bad, flags, code):
    rows = write_rows(
        scripted_rows(*[""] * (20 - bad)) + [{"question": "Q", "response": None}] * bad
    )
    command = ["score", rows, "--judge", "mock", "--rubric", rubric, "--skip-invalid", *flags]
    result = caims(*command, "--fail-under", 10)
    assert result.returncode == code


def test_the_skipped_rows_of_joined_results_add_up():
    for name in "ab":
        rows = [{"id": name, "question": "Q", "response": "A"}, {"question": "Q", "response": None}]
        scored(rows, f"{name}.jsonl", "--judge", "mock", "--skip-invalid")
    caims("rescore", "a.jsonl", "b.jsonl", "-o", "both.jsonl")
    assert "2 of 4 rows" in undecided(
        "rescore", "both.jsonl", "--fail-under", 1, "--max-unscored", 1
    )


@pytest.mark.parametrize(
    "rubric, kept, code", [("caims-1", 19, 3), ("caims-2", 20, 0), ("caims-2", 19, 3)]
)
def test_rows_that_the_new_run_lacks_are_missing_under_a_limit(rubric, kept, code):
    rows, flags = scripted_rows(*[""] * 20), ["--judge", "mock", "--rubric", rubric]
    runs = scored(rows, "a.jsonl", *flags), scored(rows[:kept], "b.jsonl", *flags)
    assert caims("compare", *runs).returncode == 0
    assert caims("compare", *runs, "--fail-on-regression").returncode == code
    assert caims("compare", *runs[::-1], "--fail-on-regression").returncode == 0


def test_a_cut_response_is_missing_and_a_cut_context_is_not(server, monkeypatch):
    long = [
        {"question": "Q", "response": "word " * 50, "context": "text " * 50, "maxComposite": 99}
    ]
    command = ["score", write_rows(long), "--fail-under", 10]
    monkeypatch.setenv("CAIMS_MAX_CONTEXT_CHARS", "100")
    assert caims(*command, *CAIMS_2).returncode == 0
    monkeypatch.setenv("CAIMS_MAX_CHARS", "100")
    assert caims(*command[:2], *CAIMS_2).returncode == 0
    assert "cut for length" in undecided(*command, *CAIMS_2, "--no-text", "-o", "v.jsonl")
    undecided("rescore", "v.jsonl", "--fail-under", 10)
    undecided("compare", "v.jsonl", "v.jsonl", "--max-new-failures", 0)
    undecided("controls", "rows.jsonl", *CAIMS_2)


def test_references_that_could_not_be_checked_are_missing(server, registry, monkeypatch):
    gate = ["--check-citations", "--fail-under", 10, "--no-cache"]
    command = [
        "score",
        "-q",
        "Q",
        "-r",
        "See doi:10.5281/zenodo.77 and https://example.com.",
        *gate,
    ]
    assert caims(*command, *CAIMS_2).returncode == 0
    for name in ("DOI", "CROSSREF"):
        monkeypatch.setenv(f"CAIMS_{name}_URL", unused_url())
    assert "unchecked references" in undecided(*command, *CAIMS_2)


@pytest.mark.parametrize(
    "limits",
    [
        "--fail-under 99 --min score=10",
        "--fail-under 10 --min score=99",
        "--fail-under 99 --fail-under 10",
        "--fail-under 80 --min-pass-rate 0.9 --min-pass-rate 0.1",
        "--min-pass-rate 0.9 --rubric caims-2",
    ],
)
def test_every_limit_that_is_given_holds(server, limits):
    rows = write_rows(scripted_rows("all=90", "all=60"))
    assert caims("score", rows, *limits.split()).returncode == 1


def test_max_drop_gates_on_a_subscore(server):
    runs = [
        scored(scripted_rows(*[f"all=90 hallucination={n}"] * 8), f"{n}.jsonl") for n in (90, 30)
    ]
    command = ["compare", *runs, "--fail-on-regression", "--margin", 3, "--max-drop"]
    assert "hallucination fell by 60, with 10 allowed" in said(caims(*command, "hallucination=10"))
    limits = ["hallucination=10", "hallucination=60", "eq=11", "aq=0", "halucination=1", "eq=-1"]
    assert [caims(*command, limit).returncode for limit in limits] == [1, 0, 1, 0, 2, 2]


@pytest.mark.parametrize(
    "command, name",
    [
        ("score rows.jsonl -o", "summary.md"),
        ("score rows.jsonl -o", "junit.XML"),
        ("score rows.jsonl --junit", "x.json"),
        ("rescore rows.jsonl -o", "x.pdf"),
        ("compare rows.jsonl rows.jsonl -o", "x.md"),
        ("controls -o", "x.csv"),
        ("validate rows.jsonl -o", "x.html"),
        ("audit rows.jsonl -o", "x.csv"),
        ("debate Why --model mock -o", "x.md"),
        ("probe --model mock -o", "x.xlsx"),
    ],
)
def test_a_name_that_promises_another_format_is_refused_before_any_call(server, command, name):
    write_rows(scripted_rows(""))
    result = caims(*command.split(), name)
    assert (result.returncode, "Name the file" in result.stderr) == (2, True)
    assert (Path(name).exists(), server.received) == (False, [])


FATES = st.sampled_from(["fine", "fine", "refusal", "invalid", "no_credit", "half"])
ROWS = st.lists(st.tuples(st.sampled_from([95, 95, 20]), FATES), min_size=5, max_size=8)


@settings(max_examples=20)
@given(ROWS, st.sampled_from([[], ["--min-pass-rate", 0.9]]))
def test_losing_rows_never_turns_a_failing_gate_into_a_passing_one(server, rows, rate):
    """``half`` loses one judge of the two. Any loss must keep every gate from passing."""

    def row(number, value, fate):
        fault = {"refusal": "fault=refusal", "no_credit": "fault=no_credit"}.get(fate, fate)
        response = None if fate == "invalid" else f"[[standin all={value} {fault}]]"
        return {"id": number, "question": "Q?", "response": response, "minComposite": 70}

    def exit_codes(fates):
        for path in Path().glob("new*"):
            path.unlink()
        write_rows([row(i, value, fates[i]) for i, (value, _) in enumerate(rows)])
        gate = ["--fail-under", 70, *rate]
        commands = [
            ["score", "rows.jsonl", *panel, "--skip-invalid", *gate, "-o", "new.jsonl"],
            ["rescore", "new.jsonl", *gate],
            ["compare", "base.jsonl", "new.jsonl", "--max-new-failures", 0],
            ["controls", "rows.jsonl", *panel],
        ]
        return [caims(*command).returncode for command in commands]

    panel = [*CAIMS_2, "--judge", CLAUDE, "--judge", GPT]
    server.script = lambda r: r.reply("", "refusal") if r.anthropic and "half" in r.judged else None
    scored([row(i, 95, "fine") for i in range(len(rows))], "base.jsonl", *panel)
    whole, fates = exit_codes(["fine"] * len(rows)), [fate for _, fate in rows]
    assert whole[2:] == [int(any(value < 70 for value, _ in rows))] * 2
    assert whole[0] == whole[1] < 2
    assert set(fates) == {"fine"} or set(exit_codes(fates)) <= {2, 3}


def test_a_debate_that_stopped_is_not_whole(server):
    server.script = lambda r: (
        None if r.anthropic or len(server.received) < 3 else r.reply("", "refusal")
    )
    Path("debate.json").write_text("good")
    result = caims("debate", "Why?", "--model", GPT, "--judge", CLAUDE, "-o", "debate.json")
    assert (result.returncode, Path("debate.json").read_text()) == (3, "good")
    assert json.loads(Path("debate.partial.json").read_text())["failure"]
    undecided("rescore", "debate.partial.json", "--fail-under", 10)
