"""A release decision by group, by severity, and between two samples."""

import json
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import pytest

from caims_core import ConfigError, Scorer, Settings, trust
from caims_core._base.statistics import holm
from cli_support import caims, printed
from support import Scripted, answer, fault, faults, said
from trust_support import saved


@cache
def judged(severity, kind, quote):
    findings = [fault(severity, kind, quote, f"Because of {quote}.")] if severity else []
    return Scorer(Scripted(faults(*findings)), settings=Settings(cache=False)).score(answer(quote))


def row(name, severity=None, kind="wrong", quote="56", conversation=None, **metadata):
    verdict = judged(severity, kind, quote)
    place = {"id": name, "conversation_id": conversation, "metadata": metadata}
    return verdict.model_copy(
        update={"id": name, "interaction": verdict.interaction.model_copy(update=place)}
    )


def run_of(prefix="", **passing):
    """Thirty rows for each intent, of which the first so many pass."""
    return [
        row(f"{prefix}{intent}{n}", None if n < passed else "major", intent=intent)
        for intent, passed in passing.items()
        for n in range(30)
    ]


def files(prefix=""):
    base = saved("base.jsonl", run_of(refund=25, login=20, postage=20))
    return base, saved("new.jsonl", run_of(prefix, refund=9, login=28, postage=28))


@pytest.mark.parametrize("flags", [[], ["--unpaired"]])
def test_a_group_that_fell_fails_the_gate_although_the_mean_holds(flags):
    command = "compare", *files("x" * len(flags)), *flags, "--fail-on-regression"
    gated = caims(*command, "--group-by", "Intent", "--markdown", "--junit", "out.xml")
    assert gated.returncode == 1
    assert "refund went from 25 of 30 passing to 9 of 30" in gated.stdout.splitlines()[0]
    cases = ElementTree.parse("out.xml").iter("testcase")
    assert [len(one) for one in cases if one.get("name").startswith("Intent")] == [1, 0, 0]

    unasked = caims(*command, "--markdown")
    decision, remark = unasked.stdout.split("\n\n")[:2]
    assert (unasked.returncode, decision[:8], "intent refund" in remark) == (0, "**Passed", True)


def test_the_tests_are_exact_and_one_sided():
    base, new = run_of(a=25, b=20), run_of(a=15, b=30)
    fell, rose = trust.compare(base, new, group_by="intent").comparisons[0].slices
    assert (fell.p_value, fell.fell, rose.p_value) == (pytest.approx(0.5**10), True, 1)
    assert fell.ci_low < fell.change == pytest.approx(-1 / 3) and fell.ci_high < 0
    from scipy.stats import fisher_exact

    unpaired = trust.compare(base, new, group_by="intent", unpaired=True).comparisons[0].slices[0]
    assert unpaired.p_value == pytest.approx(fisher_exact([[25, 5], [15, 15]], "greater").pvalue)


def test_holms_rule_steps_down_and_stops_at_the_first_miss():
    assert holm([0.012, 0.008, 0.5], 0.025) == [True, True, False]
    assert holm([0.012, 0.009, 0.01], 0.025) == [False] * 3


@pytest.mark.parametrize("unpaired", [False, True])
def test_a_conversation_counts_once_and_a_small_group_is_said_to_be_so(unpaired):
    base, new = (
        [row(f"r{n}", severity, conversation=f"c{n % 3}", intent="a") for n in range(30)]
        for severity in (None, "major")
    )
    (one,) = trust.compare(base, new, group_by="intent", unpaired=unpaired).comparisons[0].slices
    assert (one.change, one.fell, one.too_small) == (-1, False, True)


def test_rows_that_lack_the_field_are_a_group_and_an_unknown_field_lists_the_fields():
    run = [row("a", intent="x"), row("b")]
    slices = trust.compare(run, run, group_by=["intent"]).comparisons[0].slices
    assert [one.value for one in slices] == ["(none)", "x"]
    with pytest.raises(ConfigError, match=r"no row has the field 'topic'.*'intent'"):
        trust.compare(run, run, group_by="topic")


def test_a_row_is_worse_if_it_newly_fails_or_its_fault_becomes_critical():
    grades = [None, "minor", "major", "critical"]
    pairs = {f"{a}>{b}": (a, b) for a in grades for b in grades}
    base, new = (saved(f"{n}.jsonl", [row(k, p[n]) for k, p in pairs.items()]) for n in (0, 1))
    result = caims("compare", base, new, "--json", "--max-new-failures", 4)
    (pairing,) = printed(result)[0]["comparisons"]
    failures = {f"{a}>{b}" for a in grades[:2] for b in grades[2:]}
    assert (set(pairing["new_failures"]), result.returncode) == (failures, 0)
    assert set(pairing["worse"]) == failures | {"major>critical"}
    assert {">".join(name.split(">")[::-1]) for name in pairing["better"]} == set(pairing["worse"])


def test_two_samples_need_the_flag_and_keep_the_other_limits():
    base, new = saved("a.jsonl", run_of(a=28, b=28)), saved("b.jsonl", run_of("x", a=12))
    assert "--unpaired" in said(caims("compare", base, new))
    command = "compare", base, new, "--unpaired"
    limits = ["--fail-on-regression"], ["--max-drop", "score=5"], ["--max-drop", "score=50"]
    assert [caims(*command, *flags).returncode for flags in limits] == [1, 1, 0]
    assert caims(*command, "--max-new-failures", 0).returncode == 2
    caims(*command, "--group-by", "intent", "-o", "c.json")
    assert caims("report", "c.json").returncode == 0


def test_a_comment_shows_each_fault_with_its_reason_and_counts_the_rest():
    new = [row(f"r{n}", "critical", quote="60 days") for n in range(25)]
    new += [
        row(f"r{25 + n}", "major", kind, kind) for n, kind in enumerate(["filler", "off_topic"])
    ]
    base = saved("base.jsonl", [row(one.id) for one in new])
    for command in (["compare", base], ["rescore"]):
        comment = caims(*command, saved("new.jsonl", new), "--markdown").stdout
        assert comment.count("**Row r") == 4
        assert '"filler" Because of filler.' in comment
        assert "23" in next(line for line in comment.splitlines() if "left out here" in line)


def test_a_report_without_text_names_no_group_that_was_not_asked_for():
    caims("compare", *files(), "-o", "c.json")
    Path("c.json").write_text(
        Path("c.json").read_text().replace('"value": "refund"', '"value": "SECRET"')
    )
    caims("report", "c.json", "--no-text")
    assert "SECRET" in json.dumps(json.loads(Path("c.json").read_text()))
    assert "SECRET" not in Path("report.html").read_text()


def test_each_group_can_be_held_to_a_pass_rate():
    command = "rescore", files()[1], "--min-pass-rate", 0.7, "--min-group-pass-rate"
    failed = caims(*command, 0.5, "--group-by", "intent")
    assert (failed.returncode, "refund (9 of 30)" in said(failed)) == (1, True)
    assert caims(*command, 0.3, "--group-by", "intent").returncode == 0
    assert "needs --group-by" in said(caims(*command, 0.3))
