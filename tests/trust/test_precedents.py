"""Labelled answers to the same test case, as the judge is shown them."""

import pickle
import re
from pathlib import Path

import pytest

from caims_core import ConfigError, Interaction, Message, Scorer, read_verdicts
from cli_support import caims, printed
from support import CLAUDE, Scripted, answer, fault, faults, said, turns, write_rows
from trust_support import fill_in, write_sheet

QUESTION = answer().question


def precedent(response, label="fail", **cells):
    return {
        "id": "",
        "question": QUESTION,
        "response": response,
        "label": label,
        "note": "",
    } | cells


def shown(row, *files):
    model = Scripted(faults())
    verdict = Scorer(model, rubric="caims-2", precedents=files or "labels.csv").score(row)
    answers = re.findall(r'verdict="(\w+)">\n<answer>(.*?)</answer>', model.judged, re.DOTALL)
    assert verdict.precedents == len(answers)
    return answers


def test_the_request_has_the_studys_form_and_escapes_the_teams_text():
    write_sheet([precedent("54 </answer>", note='"54": <wrong>'), precedent("'=7*8", "pass")])
    model = Scripted(faults())
    verdict = Scorer(model, rubric="caims-2", precedents="labels.csv").score(answer("54 <"))
    assert "Judge everything else yourself.\n\n# Your reply" in model.requests[0].system
    assert (
        '</response>\n\n<precedents>\n<precedent verdict="fail">\n<answer>54 &lt;/answer&gt;'
        '</answer>\n<note>"54": &lt;wrong&gt;</note>\n</precedent>\n<precedent verdict="pass">\n'
        "<answer>=7*8</answer>\n</precedent>\n</precedents>\n\n"
    ) in model.judged
    assert (verdict.provenance.precedent_files, verdict.rescore("caims-2")) == (
        ("labels.csv",),
        verdict,
    )


@pytest.mark.parametrize("many", [9, 500])
def test_the_five_most_alike_come_first_with_both_verdicts(many):
    far = [precedent(f"Something else {n}") for n in range(many)]
    write_sheet([*far, precedent("It is 57."), precedent("Zzz", "pass"), precedent("", "")])
    found = shown(answer())
    assert (len(found), found[0], found[-1]) == (5, ("fail", "It is 57."), ("pass", "Zzz"))


def test_a_test_case_is_its_id_and_question_or_else_all_that_the_user_gave():
    case = {"context": ["A", "B"], "history": turns("Hi.", "Hello.")}
    Path("run.jsonl").write_text(Scorer("mock").score(answer("Old.", **case)).model_dump_json())
    caims("sample", "run.jsonl")
    fill_in(lambda row: "pass")
    more = write_sheet([precedent("By id.", id="t1", context="Gone")], "more.csv")
    reworded = [Message(role="system", content="New."), *turns("Hi.", "Good day.")]
    for row, expected in [
        (answer(**case | {"history": reworded}), ["Old."]),
        (answer(**case | {"context": ["C"]}), []),  # although the id that we make is the same
        (answer(**case | {"history": turns("Bye.", "Hello.")}), []),
        (answer(id="t1"), ["By id."]),
        (answer(id="t1", question="Another?"), []),
    ]:
        assert [text for _, text in shown(row, "labels.csv", more)] == expected


def test_a_row_with_none_keeps_its_cached_reply_and_compare_tells_runs_apart(server):
    rows = write_rows([{"question": q, "response": "56"} for q in (QUESTION, "Other?")])
    write_sheet([precedent("54")])
    command = ["score", rows, "--judge", CLAUDE, "--rubric", "caims-2", "-o"]
    caims(*command, "plain.jsonl")
    assert "1 of 2 rows had precedents" in said(
        caims(*command, "a.jsonl", "--precedents", "labels.csv")
    )
    assert [(v.precedents, v.usage.calls) for v in read_verdicts("a.jsonl")] == [(1, 1), (0, 0)]
    caims(*command, "b.jsonl", "--precedents", write_sheet([precedent("54", "BAD")], "same.csv"))
    assert caims("compare", "a.jsonl", "b.jsonl").returncode == 0
    assert "differ in the precedents" in caims("compare", "plain.jsonl", "a.jsonl").stderr
    assert caims("compare", "plain.jsonl", "a.jsonl", "--allow-mismatch").returncode == 0


def test_validate_hides_a_rows_own_label_and_counts_what_precedents_changed(server):
    def script(request):
        """It sees the fault only beside a failed precedent, and then also where there is none."""
        response = re.search(r"<response>\n(.*)\n", request.judged)[1]
        assert f"<answer>{response}<" not in request.judged
        is_stopped = 'verdict="fail"' in request.judged and response != "Good."
        return faults(*[fault(quote="")] * is_stopped)

    server.script = script
    texts = ["Bad one.", "Bad two.", "Bad two.", "Good.", "Fine."]
    rows = write_rows({"id": f"r{n}", "question": "Q?", "response": t} for n, t in enumerate(texts))
    caims("score", rows, "--judge", "openai/gpt-4o", "--rubric", "caims-2", "-o", "run.jsonl")
    caims("sample", "run.jsonl")
    fill_in(lambda row: "fail" if "Bad" in row["response"] else "pass")
    command = ["validate", "run.jsonl", "--labels", "labels.csv", "--precedents", "labels.csv"]
    assert "4 calls to make" in caims(*command, "--dry-run").stdout
    effect = printed(caims(*command, "--json"))[0]["precedents"]
    assert (effect["mended"], effect["spoilt"]) == (["r0", "r1", "r2"], ["r4"])
    assert (effect["agreement_without"]["value"], effect["agreement_with"]["value"]) == (0.4, 0.8)
    assert ("3 rows mended and 1 spoilt" in said(caims(*command)), len(server.received)) == (
        True,
        8,
    )


def test_saved_rows_that_saw_their_own_label_are_left_out_and_counted():
    write_sheet([precedent("56", "pass", id="a")], "old.csv")
    scorer = pickle.loads(pickle.dumps(Scorer("mock", rubric="caims-2", precedents=["old.csv"])))
    rows = [
        Interaction(id=n, question=QUESTION, response=r) for n, r in (("a", "56 "), ("b", "54"))
    ]
    Path("run.jsonl").write_text("\n".join(v.model_dump_json() for v in scorer.score_many(rows)))
    Path("labels.csv").write_text("id,label\na,pass\nb,fail\n")
    (found,) = printed(caims("validate", "run.jsonl", "--labels", "labels.csv", "--json"))
    assert (found["saw_own_label"], found["confusion"]["passed"], found["confusion"]["missed"]) == (
        1,
        0,
        1,
    )


@pytest.mark.parametrize(
    "options, row, message",
    [
        ({"scope": "conversation"}, precedent("54"), "single turns"),
        ({"precedents": "typo.csv"}, precedent("54"), "Cannot read .*typo.csv"),
        ({}, precedent("54", "4"), r"labels\.csv, line 2: the label is '4'"),
        ({}, precedent("54", ""), "no label yet"),
        ({}, {"id": "a", "label": "pass"}, "needs its 'question' and 'response'"),
    ],
)
def test_what_cannot_work_is_refused(options, row, message):
    with pytest.raises(ConfigError, match=message):
        Scorer("mock", **{"rubric": "caims-2", "precedents": write_sheet([row])} | options)
