"""Rubrics that add KPIs, or replace ours."""

import csv
from pathlib import Path

import pytest

from caims_core import ConfigError, Rubric, Scorer
from cli_support import caims, printed
from support import GPT, KEYS, ROOT, TINY_MODEL, answer, scripted_rows, write_rows

STARTER = (ROOT / "tasks/caims_tasks/projects/rubric/rubric.toml").read_text()
EXAMPLE = STARTER.replace('extends = "caims-2"', 'extends = "caims-1"')
REPLACING = EXAMPLE.replace('extends = "caims-1"', "").replace("weight = 0.2", "weight = 1")


def rubric(text=EXAMPLE):
    Path("mine.toml").write_text(text)
    return Rubric.load("mine.toml")


def test_added_questions_go_into_the_one_call(server):
    interaction = answer("[[standin all=90 courtesy=20 next_step=45]]")
    standard = Scorer(GPT, samples=2).score(interaction)
    verdict = Scorer(GPT, samples=2, rubric=rubric()).score(interaction)
    assert (len(server.received), verdict.usage.calls, len(verdict.readings)) == (4, 2, 2)
    assert verdict.subscores == standard.subscores | {"courtesy": 20, "next_step": 45}
    figures = verdict.kpis["care"], verdict.composite, verdict.score, verdict.limited_by
    assert figures == (35, 79, 39.5, "care")
    assert all(f"- {key}: " in server.received[-1].prompt for key in verdict.subscores)
    assert verdict.provenance.prompt_hash != standard.provenance.prompt_hash


def test_a_reading_that_lacks_its_added_part_is_lost(server):
    server.script = lambda request: "No." if "courtesy" in request.prompt else None
    verdict = Scorer(GPT, rubric=rubric()).score(answer())
    assert (verdict.status, verdict.subscores, len(verdict.failures)) == ("unscored", {}, 1)


def test_inherited_weights_make_room_also_within_a_kpi():
    added = EXAMPLE.partition("[kpis.care.subscores.next_step]")[2].replace("0.6", "0.5")
    assert [kpi.weight for kpi in rubric().kpis.values()] == [0.28, 0.2, 0.16, 0.096, 0.064, 0.2]
    within = rubric(f'extends = "caims-1"\n[kpis.sq.subscores.mine]{added}').kpis["sq"]
    assert [sub.weight for sub in within.subscores.values()] == [0.25, 0.25, 0.5]


def test_a_rubric_that_replaces_ours_makes_one_call(server):
    verdict = Scorer(GPT, rubric=rubric(REPLACING)).score(answer())
    assert (verdict.kpis, verdict.provenance.protocol, len(server.received)) == (
        {"care": 70},
        "custom",
        1,
    )


@pytest.mark.xdist_group("torch")
@pytest.mark.slow
def test_the_local_judge_answers_added_questions_in_the_same_call():
    standard = Scorer(f"hf/{TINY_MODEL}").score(answer())
    verdict = Scorer(f"hf/{TINY_MODEL}", rubric=rubric()).score(answer())
    # In bfloat16, rounding depends on how many questions share the pass.
    ours = {key: verdict.subscores[key] for key in KEYS}
    assert ours == pytest.approx(standard.subscores, abs=3)
    assert (verdict.usage.calls, list(verdict.subscores)[19:]) == (1, ["courtesy", "next_step"])


@pytest.mark.parametrize("text", [EXAMPLE, REPLACING], ids=["extends", "replaces"])
def test_it_works_in_tables_gates_and_comparisons(server, text):
    rubric(text)
    command = [
        "score",
        write_rows(scripted_rows("all=80")),
        "--judge",
        GPT,
        "--rubric",
        "mine.toml",
    ]
    assert caims(*command, "-o", "v.jsonl", "--min", "courtesy=81").returncode == 1
    Path("mine.toml").unlink()
    caims("rescore", "v.jsonl", "--gate", 0, "-o", "v.csv")
    (row,) = csv.DictReader(Path("v.csv").read_text("utf-8-sig").splitlines())
    assert (row["care"], row["next_step"]) == ("80.0", "80.0")
    assert (
        "care"
        in printed(caims("compare", "v.jsonl", "v.jsonl", "--json"))[0]["comparisons"][0]["kpis"]
    )


@pytest.mark.parametrize(
    "old, new, message",
    [
        ("gates = true", "gate = true", "kpis.care.gate: unknown key. Did you mean 'gates'"),
        (
            'low = "a dead end."',
            "",
            r"low: it is missing. Add it under \[kpis.care.subscores.next_step\]",
        ),
        (
            "weight = 0.6",
            "weight = 0.5",
            "kpis.care.subscores: the weights must sum to 1, but sum to 0.9",
        ),
        ("weight = 0.2", "weight = 20", "kpis.care.weight: it should be less than or equal to 1"),
        ("weight = 0.2", 'weight = "high"', "kpis.care.weight: it should be a valid number"),
        ("kpis.care", "kpis.Care", "kpis.Care: use lower-case letters"),
        ("kpis.care", "kpis.caims", "'caims' is reserved"),
        ("next_step", "unscored", "'unscored' is reserved"),
        ("next_step", "calibration", "'calibration' is used twice"),
        ('"caims-1"\n', '"caims-9"\n', "no rubric 'caims-9'"),
        ("gate = 70", "gate = ", r"cannot be read as TOML.*line \d"),
    ],
)
def test_a_mistake_is_reported_with_its_key_and_the_fix(old, new, message):
    with pytest.raises(ConfigError, match=message):
        rubric(EXAMPLE.replace(old, new))


@pytest.mark.parametrize("base", ["caims-1", "caims-2"])
def test_guidance_adds_to_the_shipped_rules(base):
    Path("mine.toml").write_text(f'extends = "{base}"\nguidance = "Mind the house style."')
    shipped = Rubric.load(base).guidance.strip()
    assert Rubric.load("mine.toml").guidance == f"{shipped}\nMind the house style."
