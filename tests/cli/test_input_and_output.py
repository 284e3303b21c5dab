"""What ``caims score`` takes, saves and gates on, and ``caims rescore``."""

import csv
import json
import os
from pathlib import Path

import pytest

from caims_core import read_verdicts
from cli_support import caims, printed
from support import (
    CLAUDE,
    GPT,
    KEYS,
    KPIS,
    ROOT,
    fault,
    faults,
    marks,
    run,
    said,
    scripted_rows,
    write_rows,
)


def score(*arguments, **options):
    return caims("score", *arguments, "--judge", GPT, **options)


def test_standard_input_and_pipes_are_checked_whole_before_any_call(server):
    good = Path(write_rows(scripted_rows("all=80", "all=90"))).read_bytes()
    result = score(stdin=good + b'{"question": "q"}')
    assert (result.returncode, server.received) == (2, [])
    assert "standard input, line 3: no response" in result.stderr
    assert "2 of 2 scored" in said(score("-", stdin=good))
    reading, writing = os.pipe()
    os.write(writing, good), os.close(writing)
    assert "2 of 2 scored" in said(score(f"/dev/fd/{reading}"))


def test_skip_invalid_goes_on_and_counts(server):
    lines = b'{"quest\n{"question": "q", "answer": "a"}\n{"question": "q"}\n'
    result = score("--skip-invalid", stdin=lines)
    assert (result.returncode, len(server.received)) == (0, 1)
    assert "2 invalid rows skipped" in result.stdout
    assert "Skipped standard input, line 3" in result.stderr
    assert score("--skip-invalid", stdin=b'{"question": "q"}').returncode == 2


def test_a_csv_from_excel_keeps_its_first_column_and_a_missing_one_lists_the_headers(server):
    for separator in ",;":
        table = '\ufeffQuestion,Model B\r\nq,"two\r\nlines"\r\n'.replace(",", separator).encode()
        assert "Found: 'Question', 'Model B'" in score(stdin=table).stderr
        (verdict,) = printed(score("--map", "response=model b", "--json", stdin=table))
        assert verdict["interaction"]["response"] == "two\nlines"


def test_any_script_gets_through_a_windows_1252_console_and_files_stay_utf8(server):
    text = "Łódź 東京 🙂"
    server.script = lambda request: faults(fault(reason=text))
    Path("rows.csv").write_text(f"question,answer\n{text},a\n{text},b\n", encoding="utf-8")
    locale = {
        "PYTHONIOENCODING": "cp1252",
        "LC_ALL": "C",
        "PYTHONUTF8": "0",
        "PYTHONCOERCECLOCALE": "0",
    }
    for name in ["v.jsonl", "v.csv"]:
        command = ["score", "rows.csv", "--judge", GPT, "-o", name]
        result = run("caims", *command, env=locale, encoding="cp1252")
        assert (result.returncode, result.stderr) == (0, "")
        assert Path(name).read_text(encoding="utf-8").count(text) >= 4


def test_tags_are_carried_and_grouped_and_a_self_judged_row_says_so(server):
    rows = scripted_rows("all=80", "all=90", "all=70", "all=74")
    rows = [row | {"Model": ("old", "new")[i < 2], "id": i % 2} for i, row in enumerate(rows)]
    result = score(write_rows(rows), "--group-by", "model", "-o", "v.jsonl")
    assert "old 100% 72 46.6 to 97.4 72 72 72 72 72 2 of 2 new 100% 85" in said(result)
    assert "ids are repeated" in result.stderr
    assert next(read_verdicts("v.jsonl")).interaction.metadata == {"Model": "new"}
    assert "They have: 'Model'" in score("rows.jsonl", "--group-by", "team").stderr
    assert "judged its own answer" in said(score(write_rows([rows[0] | {"model": "gpt-4o"}])))


def test_several_files_are_one_run(server):
    files = [write_rows(scripted_rows(f"all={n}"), f"{n}.jsonl") for n in (80, 90)]
    assert "80.jsonl 100% 80 - 80 80 80 80 80 1 of 1 90.jsonl" in said(
        score(*files, "--group-by", "file")
    )


@pytest.mark.parametrize(("rows", "has_interval"), [(1, False), (4, False), (5, True)])
def test_a_few_equal_rows_get_no_interval(server, rows, has_interval):
    result = score(write_rows(scripted_rows(*["all=80"] * rows)))
    assert ("95% interval 80 to 80" in said(result)) == has_interval


def test_the_turns_of_a_conversation_are_one_cluster(server):
    def chat(value):
        answers = (
            {"role": "assistant", "content": f"{i} [[standin all={value}]]"} for i in range(9)
        )
        return {"messages": [m for a in answers for m in ({"role": "user", "content": "q"}, a)]}

    file = write_rows([chat(80), chat(82)])
    assert "Only last turns were scored" in said(score(file))
    result = said(score(file, "--every-turn"))
    assert "95% interval 68.3 to 93.7, 18 of 18 scored" in result  # t(1) = 12.7, on two means
    assert "Only last turns" not in result


def test_a_promptfoo_row_whose_question_was_lost_is_scored_with_a_caveat(server):
    saved = json.loads((ROOT / "tests/readers/host_output/promptfoo_results.json").read_text())
    saved["results"]["results"][2]["vars"] = {}
    verdicts = printed(score("--json", stdin=json.dumps(saved).encode()))
    assert [verdict["status"] for verdict in verdicts] == ["ok"] * 6
    assert "The var 'question' was taken" in verdicts[0]["caveats"][0]
    assert verdicts[2]["interaction"]["question"] == ""
    assert "The question was lost" in verdicts[2]["caveats"][0]


@pytest.mark.parametrize("formula", ["=1+1", "+1", "-1+1", "@SUM(A1)", "\t=1", " =1", "\r=1"])
def test_no_cell_of_a_csv_can_run_as_a_formula(server, formula):
    server.script = lambda request: "?" if "lost" in request.judged else marks(explanation=formula)
    row = {"id": formula, "question": formula, "response": formula, formula: formula, "score": "x"}
    score(write_rows([row, {"question": "q", "response": "lost"}]), "-o", "v.csv")
    with Path("v.csv").open(encoding="utf-8-sig", newline="") as file:
        scored, lost = csv.DictReader(file)
    assert list(scored)[:3] == ["id", "question", "response"]
    assert [scored[key] for key in ["score", *KPIS, *KEYS]] == ["70.0"] * 25
    assert (scored["response"], scored["metadata.score"], lost["score"]) == (f"'{formula}", "x", "")
    cells = [*scored, *scored.values()]
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in cells)


@pytest.mark.parametrize("flags", [["-o", "v.jsonl"], ["-o", "v.csv"], ["--json", "--batch"]])
def test_no_text_leaves_no_word_in_the_results_or_the_cache(server, flags):
    server.script = lambda r: "secret" if "lost" in r.judged else marks(explanation="'secret'")
    row = {"question": "secret", "response": "secret", "context": "secret", "note": "secret"}
    rows = [row | {"team": "red"}, row | {"response": "lost"}]
    result = score("--no-text", "--group-by", "team", *flags, stdin=json.dumps(rows).encode())
    saved = b"".join(path.read_bytes() for path in Path().rglob("*") if path.is_file())
    assert b"secret" not in saved + said(result).encode()
    assert (result.returncode, "red" in result.stdout) == (3, True)


@pytest.mark.parametrize(
    "flags, code, words",
    [
        ("--fail-under 80", 0, "Passed: The mean score, 80.2, meets 80."),
        ("--fail-under 81", 1, "FAILED: The mean score, 80.2, is under 81."),
        ("--min eq=82 --min hallucination=82", 0, "The mean hallucination, 82, meets 82."),
        ("--min eq=82.01", 1, "The mean eq, 82, is under 82.01."),
        (
            "--fail-under 70 --min-pass-rate 0.95",
            1,
            "4 of 5 rows reach score 70: 80% is under 95%.",
        ),
        ("--min eq=60 --min-pass-rate 0.8", 0, "80% meets 80%."),
        ("--fail-under 0.7", 2, "write 70"),
        ("--min qe=60", 2, "unknown KPI or sub-score 'qe'"),
        ("--min eq", 2, "as in --min eq=60"),
        ("--min-pass-rate 0.9", 1, "4 of 5 rows reach score 70"),
        ("--min-pass-rate 1 --threshold 1", 0, "5 of 5 rows reach score 1"),
        ("--min-pass-rate 0.8 --fail-under 81", 1, "The mean score, 80.2, is under 81."),
        ("--threshold 0.7", 2, "write 70"),
        ("--fail-under 70 --min-pass-rate 95", 2, "takes a share"),
        ("--max-unscored lots", 2, "a count or a share"),
        ("--rpm 0", 2, "should be over 0"),
        ("-o v.xlsx", 2, "v.jsonl or .csv"),
    ],
)
def test_gates(server, flags, code, words):
    result = score(
        write_rows(scripted_rows(*["all=100"] * 4, "all=10")), *flags.split(), "--gate", 100
    )
    assert (result.returncode, words in said(result)) == (code, True), said(result)
    assert code != 2 or not server.received


@pytest.mark.parametrize(
    "flags, code",
    [
        ("--fail-under 90", 3),
        ("--max-unscored 1", 0),
        ("--max-unscored 25%", 0),
        ("--max-unscored 0.2", 3),
        ("--max-unscored 1 --fail-under 90", 1),
    ],
)
def test_unscored_rows_outrank_a_missed_limit_unless_allowed(server, flags, code):
    file = write_rows(scripted_rows(*["all=80"] * 3, "fault=refusal"))
    assert score(file, *flags.split()).returncode == code


def test_no_gate_passes_with_nothing_scored_or_a_judge_missing(server):
    file = write_rows(scripted_rows("fault=refusal"))
    assert score(file, "--max-unscored", "100%", "--fail-under", 1).returncode == 3
    server.script = lambda request: "?" if request.anthropic else marks()
    assert score(file, "--judge", CLAUDE).returncode == 0
    assert score(file, "--judge", CLAUDE, "--fail-under", 1).returncode == 3


def test_rescoring_equals_scoring_anew_and_makes_no_call(server, monkeypatch):
    file = write_rows(scripted_rows("all=90 calibration=10", "all=60", "fault=refusal"))
    score(file, "-o", "v.jsonl", "--no-text")
    for flags in [
        ["--gate", 0],
        ["--weights", '{"aq": 0.28, "eq": 0.3}'],
        ["--rubric", "caims-1"],
        [],
    ]:
        anew, calls = printed(score(file, "--json", *flags)), len(server.received)
        with monkeypatch.context() as changed:
            changed.setenv("CAIMS_GATE", "99")
            result = caims("rescore", "v.jsonl", "--json", *flags)
        figures = [
            [(v["score"], v["limited_by"], v["provenance"]["scoring_hash"]) for v in verdicts]
            for verdicts in (anew, printed(result))
        ]
        assert (figures[0], result.returncode, len(server.received)) == (figures[1], 3, calls)
    assert caims("rescore", "v.jsonl", "--max-unscored", 1, "--fail-under", 99).returncode == 1
    assert "saved with --no-text" in score("v.jsonl").stderr


def test_saved_results_can_be_judged_again_and_unlike_ones_are_not_averaged(server):
    score(write_rows(scripted_rows("all=80")), "-o", "a.jsonl")
    assert (score("a.jsonl").returncode, len(server.received)) == (0, 1)
    caims("score", "a.jsonl", "--judge", CLAUDE, "-o", "b.jsonl")
    assert f"the judge ({GPT} against {CLAUDE})" in caims("rescore", "a.jsonl", "b.jsonl").stderr
    assert "holds no verdict" in caims("rescore", "rows.jsonl").stderr


def test_no_text_drops_every_field_that_it_does_not_know(server):
    def planted(value):
        if isinstance(value, list):
            return [planted(item) for item in value]
        if (
            not isinstance(value, dict)
            or not {"kind", "judge", "name", "calls", "protocol"} & value.keys()
        ):
            return value
        return {key: planted(item) for key, item in value.items()} | {"later": {"quote": "Secret."}}

    (verdict,) = printed(caims("score", "-q", "Secret?", "-r", "Secret.", "--judge", GPT, "--json"))
    verdict["alerts"] = [{"kind": "later", "level": "warning", "message": "Secret."}]
    saved = planted(verdict)
    assert str(saved).count("'later': {") == 6
    result = caims("rescore", write_rows([saved]), "--no-text", "--json")
    assert ("Secret" in result.stdout, printed(result)[0]["score"]) == (False, 70)
