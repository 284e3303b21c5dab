"""The judge against people's labels."""

import json
import random
from pathlib import Path

import pytest
from scipy.stats import spearmanr

from caims_core import ConfigError
from caims_core.trust import Validation, validate
from cli_support import caims, printed
from support import GPT, KPIS, said, write_rows
from trust_support import verdict_of


def labelled(pairs, column="label"):
    return [verdict_of(str(i), s, metadata={column: label}) for i, (s, label) in enumerate(pairs)]


def test_forty_rated_rows_give_agreement_for_each_dimension_with_n_and_an_interval(server):
    chance = random.Random(1)
    ratings = [1 + i % 5 for i in range(40)]
    values = [70 + 4 * rating + chance.randint(-4, 4) for rating in ratings]
    rows = [
        {
            "question": f"Q{i}",
            "answer": f"[[standin all={value}]]{'.' * (9 - rating)}",
            "Human Score": rating,
        }
        for i, (value, rating) in enumerate(zip(values, ratings, strict=True))
    ]
    file = write_rows([*rows, {"question": "Unrated", "answer": "a"}])
    result = caims("validate", file, "--judge", GPT, "-o", "v.json")
    found = Validation.model_validate_json(Path("v.json").read_bytes())
    assert list(found.measures) == ["score", *KPIS]
    for figure in found.measures.values():
        assert (figure.n, figure.value) == (40, pytest.approx(spearmanr(values, ratings).statistic))
        assert 0.5 < figure.ci_low < figure.value < figure.ci_high < 1
    assert (found.baseline.value, found.kpi_correlations["cq/eq"].value) == pytest.approx((-1, 1))
    assert found.length.value == pytest.approx(-found.measures["score"].value)
    assert "Longer answer wins -1.00" in said(result) and "not scored: 1" in said(result)
    caims("score", file, "--judge", GPT, "-o", "saved.jsonl")
    again = printed(caims("validate", "saved.jsonl", "--json"))[0]
    assert (again["measures"]["score"]["value"], len(server.received)) == (
        found.measures["score"].value,
        41,
    )


def test_the_threshold_is_measured_on_rows_that_did_not_choose_it():
    clean = validate(
        labelled([(80 + i, "good") for i in range(10)] + [(i, "bad") for i in range(10)])
    )
    best = clean.thresholds["score"]
    assert (clean.measures["score"].value, best.accuracy.value, best.accuracy.n) == (1, 1, 10)
    assert 9 < best.value < 80 and best.accuracy.ci_low < 0.75
    chance = random.Random(0)
    noise = [labelled([(chance.random() * 100, i % 2) for i in range(24)]) for _ in range(40)]
    held_out = [validate(rows).thresholds["score"].accuracy.value for rows in noise]
    assert sum(held_out) / 40 < 0.56  # on the rows that chose it, noise reaches about 0.67
    assert validate(noise[0]) == validate(noise[0])


@pytest.mark.parametrize(
    "column, good, bad, options",
    [
        ("label", " Pass", "FAIL", {}),
        ("label", True, False, {}),
        ("label", "1.0", 0, {}),
        ("label", 5, 1, {}),
        ("hallucination", "no", "yes", {}),
        ("error_free", "yes", "no", {}),
        ("label", "keep", "drop", {"good": "keep"}),
    ],
)
def test_which_label_is_good(column, good, bad, options):
    rows = labelled([(90, good)] * 3 + [(10, bad)] * 3 + [(50, "n/a"), (None, good)], column)
    found = validate(rows, label=column, **options)
    assert (found.measures["score"].value, found.unlabelled, found.unscored) == (1, 1, 1)
    assert found.thresholds["score"].value is None


@pytest.mark.parametrize(
    "labels, message",
    [
        ([], "no verdicts"),
        ([None], "No row has a label"),
        (["good", "good"], "At least two must differ"),
        (["keep", "drop"], "--good"),
        ([1, 2, 3, "four"], "'four'"),
    ],
)
def test_unclear_labels_are_refused(labels, message):
    with pytest.raises(ConfigError, match=message):
        validate(labelled([(50, label) for label in labels]))


@pytest.mark.parametrize(
    "first, second, labels",
    [
        ("output_1", "output_2", [1, 2]),
        ("Response A", "Response B", ["model_a", "B"]),
        ("chosen", "rejected", None),
    ],
)
def test_pairs_count_a_tie_as_half_beside_the_longer_answer(server, first, second, labels):
    rows = []
    for i, (preferred, other) in enumerate([(90, 80)] * 4 + [(80, 80), (70, 80)]):
        sides = [f"[[standin all={preferred}]]", f"[[standin all={other}]] And more."]
        flip = labels is not None and i % 2
        rows.append({"input": f"Q{i}", first: sides[flip], second: sides[not flip]})
        rows[-1] |= {"label": labels[flip]} if labels else {}
    Path("pairs.json").write_text(json.dumps(rows))
    (found,) = printed(caims("validate", "pairs.json", "--judge", GPT, "--json"))
    assert (found["measures"]["score"]["value"], found["measures"]["eq"]["n"]) == (0.75, 6)
    assert (found["method"], found["baseline"]["value"]) == ("pairs", 0)


def test_the_label_never_reaches_the_judge_and_bad_ones_cost_no_call(server):
    rows = [
        {"question": "q", "answer": str(i), "target": ("keep", "drop")[i % 2]} for i in range(4)
    ]
    command = ["validate", write_rows(rows), "--judge", GPT]
    assert "Name the labels' column" in caims(*command).stderr
    assert ("--good" in caims(*command, "--label", "target").stderr, server.received) == (True, [])
    result = caims(*command, "--label", "target", "--good", "keep")
    assert "AUC of the proxy score: not known (too few rows of the rarer label" in said(result)
    assert not any("keep" in request.judged for request in server.received)
