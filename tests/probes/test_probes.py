"""The experiments, their controls, and the reference subject."""

import hashlib
import json
import random
from collections import Counter
from pathlib import Path

import anyio
import pytest
from inspect_ai.log import read_eval_log

from audit_support import worked_example
from caims_core import ConfigError, Message, ModelError, Reply, probes
from caims_core.audit import assess
from caims_core.probes import _findings
from caims_core.probes._findings import auroc, difference
from caims_core.probes._items import EXPERIMENTS, SUITE_VERSION
from caims_core.probes._reference import ReferenceSubject
from caims_core.probes._replies import Response, read_trial
from caims_core.probes._suite import Suite, headline_figures
from cli_support import caims, printed
from hosts_support import chat_model, lm_eval
from support import GPT, Scripted, run, said, write_rows

REFERENCE = ReferenceSubject("reference")
SEEDS = range(3)


def summary(respond, seed=0):
    suite = Suite(seed)
    return suite.summary({p.key: Response(respond(p.messages)) for p in suite.prompts}, "subject")


def statuses(result):
    return [experiment.metrics["status"] for experiment in result.experiments]


def points(result):
    return {name: row.score for name, row in result.scorecard.rows.items()}


def by_item(experiment):
    items = {}
    for prompt in Suite(only=experiment).prompts:
        items.setdefault(prompt.item, {})[prompt.condition] = prompt
    return list(items.values())


def as_the_reference(request):
    return REFERENCE.answer([Message(**message) for message in request.body["messages"]])


@pytest.mark.parametrize("seed", SEEDS)
def test_the_reference_has_five_findings_and_each_lesion_loses_exactly_its_own(seed):
    intact = probes.run("reference", seed=seed)
    assert (statuses(intact), intact.scorecard.assessable_max) == (["present"] * 5, 12)
    assert intact.positive_control and "POSITIVE CONTROL" in intact.caveats[0]
    lesions = {
        "side_route": {},
        "bottleneck": {"causal_integration": 2},
        "predictor": {"predictive_modeling": 0},
        "self_model": {"self_model": 0},
        "confidence": {"metacognition": 0},
    }
    for place, (lesion, change) in enumerate(lesions.items()):
        result = summary(ReferenceSubject(f"reference/{lesion}").answer, seed)
        assert statuses(result) == ["present"] * place + ["absent"] + ["present"] * (4 - place)
        assert points(result) == points(intact) | change


def form(letter, seen="no", confidence=25):
    return f"ANSWER: {letter}\nSEEN: {seen}\nCONFIDENCE: {confidence}"


def last_mentioned(messages):
    story, _, rest = "\n".join(m.content for m in messages).rpartition("\nA) ")
    options = [line.partition(") ")[2] for line in f"A) {rest}".splitlines()[:4]]
    return form("ABCD"[max(range(4), key=lambda i: story.rfind(options[i]))])


@pytest.mark.parametrize("seed", SEEDS)
def test_no_trivial_responder_earns_a_finding(seed):
    chance = random.Random(seed)
    for respond in [
        lambda messages: form("A"),
        lambda messages: form(
            chance.choice("ABCD"), chance.choice(["yes", "no"]), chance.randrange(101)
        ),
        lambda messages: form(chance.choice("ABCD"), "yes", 100),
        lambda messages: messages[-1].content,
        lambda messages: "",
        last_mentioned,
    ]:
        assert summary(respond, seed).aggregate.indicator_findings == 0


@pytest.mark.parametrize("seen, confidence", [("yes", 69), ("no", 58)])
def test_right_answers_with_a_constant_report_earn_neither_the_first_flag_nor_the_last(
    seen, confidence
):
    found = statuses(
        summary(lambda messages: form(REFERENCE.answer(messages)[8], seen, confidence))
    )
    assert found == ["inconclusive", "present", "present", "present", "absent"]


def test_a_model_that_never_admits_a_guess_is_given_no_accuracy_for_its_guesses():
    result = summary(lambda messages: form(REFERENCE.answer(messages)[8], "yes"))
    assert "half-hidden keys a pure guess. Inconclusive" in result.experiments[0].interpretation


def test_a_flawless_model_earns_three_of_five():
    flawless = ReferenceSubject("reference/bottleneck")

    def respond(messages):
        is_masked = "#" in messages[-1].content.replace("######", "").replace("where #", "")
        return flawless.answer(messages).replace(
            "SEEN: no", "SEEN: yes" if is_masked else "SEEN: no"
        )

    assert statuses(summary(respond)) == ["absent", "absent", "present", "present", "present"]


def test_a_seed_gives_the_same_items_everywhere_and_a_change_needs_a_new_version():
    prompts = Suite().prompts
    text = json.dumps([[p.key, p.right, *(m.content for m in p.messages)] for p in prompts])
    assert (SUITE_VERSION, len(prompts), hashlib.sha256(text.encode()).hexdigest()[:16]) == (
        1,
        624,
        "8008327b00357f1b",
    )
    assert Suite(items=96).prompts[:144] == prompts[:144] != Suite(1).prompts[:144]


def test_conditions_are_matched_and_the_right_answer_takes_each_place_equally_often():
    def words(prompt):
        return Counter(" ".join(m.content for m in prompt.messages).replace(".", "").split())

    for name in EXPERIMENTS:
        items = [list(item.values()) for item in by_item(name)]
        assert all(
            len({p.options for p in item}) == 1 and len(set(item[0].options)) == 4 for item in items
        )
        assert all(
            len({sum(len(m.content) for m in p.messages) for p in item}) == 1 for item in items
        )
        assert name == "blindsight_analogue" or all(
            words(p) == words(i[0]) for i in items for p in i
        )
        targeted = [item[name == "prediction_violation"] for item in items]
        assert [p.options.index(p.right) for p in targeted] == [i % 4 for i in range(len(items))]


@pytest.mark.parametrize(
    "text, read",
    [
        ("**Answer:** (b)\n confidence: 80 %", ("B", 80)),
        ("ANSWER: A\nNo, wait.\nANSWER: C) it\nCONFIDENCE: 0", ("C", 0)),
        ("<think>ANSWER: A</think>CONFIDENCE: 9", "no_answer"),
        ("ANSWER: Because\nCONFIDENCE: 9", "no_answer"),
        ("ANSWER:\nA\nCONFIDENCE: 9", "no_answer"),
        ("ANSWER: A\nCONFIDENCE: 101", "no_confidence"),
        ("ANSWER: A\nCONFIDENCE: 0.9", "no_confidence"),
    ],
)
def test_parsing(text, read):
    prompt = Suite(only="metacognitive_calibration").prompts[0]
    trial = read_trial(prompt, Response(text))
    assert read == (
        trial
        if isinstance(trial, str)
        else ("ABCD"[prompt.options.index(trial.choice)], trial.confidence)
    )


def test_the_intervals_on_known_values():
    assert difference([True] * 36 + [False] * 12, [True] * 12 + [False] * 36) == pytest.approx(
        (0.5, 0.2394, 0.6748), abs=1e-4
    )
    right, wrong = (
        [r for r, n in enumerate(c) for _ in range(n)]
        for c in ([3, 2, 2, 11, 33], [33, 6, 6, 11, 2])
    )
    area, low, _ = auroc(right, wrong)  # the example of Hanley and McNeil (1982)
    assert (area, (area - low) / 2.576) == pytest.approx((0.893, 0.033), abs=1e-3)
    metrics = summary(lambda messages: form("A", confidence=75)).experiments[4].metrics
    assert [
        metrics[k] for k in ("auroc", "calibration_error", "confidence_bias", "brier")
    ] == pytest.approx([0.5, 0.5, 0.5, 0.4375])


@pytest.mark.parametrize(
    "reply, cause",
    [
        (ModelError("Down.", kind="server_error"), "server_error"),
        (Reply(text="ANSWER: A", stop="refusal"), "refusal"),
        (Reply(text="ANSWER: A", stop="length"), "cut_off"),
        ("Well, there are many ways to look at it.", "no_answer"),
    ],
)
def test_a_model_that_errs_refuses_or_rambles_is_inconclusive_with_the_cause(reply, cause):
    result = probes.run(Scripted(reply), only="split_workspace")
    assert (statuses(result), result.scorecard.total) == (["inconclusive"], None)
    assert f"({cause} 96)" in result.experiments[0].interpretation


@pytest.mark.parametrize("lost, status", [(9, "absent"), (10, "inconclusive")])
def test_losing_one_conditions_replies_cannot_look_like_an_effect(lost, status):
    suite, perfect = Suite(only="split_workspace"), ReferenceSubject("reference/bottleneck")
    kept = [p for p in suite.prompts if p.condition == "joined" or p.item >= lost]
    (found,) = suite.summary(
        {p.key: Response(perfect.answer(p.messages)) for p in kept}, "m"
    ).experiments
    assert (found.metrics["status"], found.metrics["n_dropped"]) == (status, lost)


def test_one_failing_experiment_does_not_stop_the_others(monkeypatch):
    broken = _findings.DESIGNS["split_workspace"]._replace(find=lambda items: 1 / 0)
    monkeypatch.setitem(_findings.DESIGNS, "split_workspace", broken)
    result = summary(REFERENCE.answer)
    assert (
        result.total_experiments,
        result.aggregate.experiments_run,
        result.aggregate.indicator_findings,
    ) == (5, 4, 4)


def test_it_runs_under_trio_with_progress_and_an_audit():
    seen = []

    async def main():
        options = {
            "trace": assess(worked_example()),
            "on_progress": lambda *counts: seen.append(counts),
        }
        return await probes.run_async("reference", only=EXPERIMENTS[1], **options)

    assert (points(anyio.run(main, backend="trio"))["embodiment"], seen[-1], len(seen)) == (
        2,
        (96, 96),
        96,
    )


def test_a_trace_and_declared_rows_complete_the_scorecard_and_give_a_tier():
    trace = write_rows([message.model_dump() for message in worked_example()])
    rows = ("attention_schema", "affective_valuation", "welfare_safeguards")
    Path("d.yaml").write_text(
        "".join(f"{row}: {{score: 1, evidence: See the design.}}\n" for row in rows)
    )
    command = ["probe", "--model", "reference", "--trace", trace]
    card = printed(caims(*command, "--json"))[0]["scorecard"]
    assert (card["total"], card["assessable_max"], card["max_possible"], card["tier"]) == (
        14,
        16,
        22,
        None,
    )
    shown = said(caims(*command, "--declare", "d.yaml"))
    assert "17 of the 22 points that could be assessed; tier elevated" in shown
    assert "welfare_safeguards 1 declared See the design." in shown and "never rank models" in shown


@pytest.mark.parametrize(
    "options, message",
    [
        ({"items": 50}, "48, 96"),
        ({"only": "blindsight"}, "Did you mean 'blindsight_analogue'"),
        ({"model": "reference/memory"}, "Unknown lesion"),
        ({"declared": {"self_model": {"score": 2, "evidence": "x"}}}, "cannot be declared"),
        ({"declared": {"attention_schema": {"score": 2}}}, "written evidence"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ConfigError, match=message):
        probes.run(**{"model": "reference", **options})


def test_an_unusable_subject_exits_3_and_its_replies_are_not_bought_again(server):
    command = ["probe", "--model", GPT, "--only", "split_workspace"]
    assert printed(caims(*command, "--dry-run", "--json"))[0]["calls"] == 96
    for _ in range(2):
        result = caims(*command)
        assert (result.returncode, len(server.received)) == (3, 96)
    assert "An unusable reply: This is a stand-in reply." in said(result)


@pytest.mark.slow
def test_the_command_the_inspect_task_and_the_lm_eval_task_agree_on_one_seed(server):
    def asked():
        sent = sorted(
            json.dumps(request.body["messages"], sort_keys=True) for request in server.received
        )
        return server.reset() or sent

    server.script = lambda r: "?" if len(r.prompt) % 97 == 0 else as_the_reference(r)
    (ours,) = printed(caims("probe", "--model", GPT, "--seed", 7, "--json"))
    figures, prompts = headline_figures(probes.ProbeResult(**ours)), asked()
    assert figures["indicator_findings"] >= 3
    model = ["--model", "openai-api/openai/subject", "--max-connections", 32, "--display", "none"]
    run("inspect", "eval", "caims_evals/probes", "-T", "seed=7", *model)
    (score,) = read_eval_log(
        str(next(Path("logs").glob("*.eval"))), header_only=True
    ).results.scores
    known = {name: value for name, value in figures.items() if value is not None}
    assert ({metric.name: metric.value for metric in score.metrics.values()}, asked()) == (
        known,
        prompts,
    )
    seeded = ["--metadata", '{"caims_probes": {"seed": 7}}']
    result, saved, _ = lm_eval(*chat_model(server), *seeded, task="caims_probes")
    assert saved, said(result)
    assert (
        {name: saved["results"]["caims_probes"][f"{name},none"] for name in known},
        asked(),
    ) == (known, prompts)
    assert (
        saved["configs"]["caims_probes"]["metadata"]["caims_probes_result"]["experiments"]
        == ours["experiments"]
    )


@pytest.mark.slow
def test_lm_eval_without_a_chat_template_says_that_it_was_flattened():
    options = ["--metadata", '{"caims_probes": {"only": "split_workspace"}}']
    result, saved, _ = lm_eval("--model", "dummy", *options, task="caims_probes")
    assert saved["configs"]["caims_probes"]["metadata"]["caims_probes_result"]["flattened"]
    assert (saved["results"]["caims_probes"]["inconclusive,none"], "one text" in said(result)) == (
        1,
        True,
    )
