"""The real lm-eval."""

import itertools
import json
import re
import shutil
from pathlib import Path

import pytest
from lm_eval import simple_evaluate
from lm_eval.tasks import TaskManager

from caims_core import DISCLAIMER, ConfigError, Verdict
from hosts_support import EXAMPLES, chat_model, lm_eval, lm_eval_here
from support import API_KEY, CASES, CLAUDE, KPIS, TINY_MODEL, run, said, write_rows

OWN_TASK = """
task: sums
class: !function caims_evals.lm_eval.CaimsTask
dataset_path: json
dataset_kwargs: {data_files: sums.jsonl}
test_split: train
description: Be exact.
doc_to_text: "What is {{sum}}?"
doc_to_target: total
generation_kwargs: {until: [], max_gen_toks: 64}
filter_list:
  - name: number
    filter: [{function: regex, regex_pattern: "(\\\\d+)"}, {function: take_first}]
  - name: whole
    filter: [{function: take_first}]
metric_list:
  - {metric: exact_match, aggregation: mean, higher_is_better: true}
"""


def judged(server):
    return [request for request in server.received if request.anthropic]


def echo_subject(request):
    """The subject repeats the question, so that a question can script its own verdict."""
    return None if request.anthropic else f"First paragraph.\n\n{request.judged}"


def in_process(server, options, metadata=None, **arguments):
    manager = TaskManager(
        include_path=str(EXAMPLES / "lm-eval"),
        include_defaults=False,
        metadata=metadata or {"caims": options},
    )
    url = f"{server.url}/v1/chat/completions"
    return simple_evaluate(
        model="local-chat-completions",
        model_args={"model": "subject", "base_url": url},
        tasks=["caims"],
        task_manager=manager,
        apply_chat_template=True,
        **arguments,
    )


def test_twenty_documents_are_judged_concurrently_and_failures_stay_out_of_the_means(server):
    scripts = ["all=70"] * 9 + ["all=90"] * 9 + ["fault=refusal"] * 2
    rows = [{"question": f"Q{i} [[standin {script}]]"} for i, script in enumerate(scripts)]
    server.script, server.settings.latency = echo_subject, 0.3
    result, saved, samples = lm_eval(*chat_model(server), dataset=write_rows(rows), judge=CLAUDE)
    figures = saved["results"]["caims"]
    assert [figures[f"{key},none"] for key in ["caims", *KPIS, "unscored"]] == [80] * 6 + [0.1]
    assert figures["caims_stderr,none"] == pytest.approx(2.425, abs=0.001)
    assert (len(judged(server)), server.stats.peak_concurrency > 1) == (20, True)
    verdicts = [Verdict.model_validate(sample["doc"]["caims"]) for sample in samples]
    assert [verdict.score for verdict in verdicts] == [sample.get("caims") for sample in samples]
    assert verdicts[0].interaction.response.startswith("First paragraph.\n\nQ0")
    assert "18 of 20 scored, 0 cut" in said(result)
    assert saved["configs"]["caims"]["metadata"]["caims_provenance"]["disclaimer"] == DISCLAIMER
    assert API_KEY not in json.dumps([saved, samples])
    asked = server.received[0].body
    assert (asked["max_tokens"], "\n\n" in (asked.get("stop") or [])) == (1024, False)


def test_the_shipped_prompts_go_out_as_real_turns(server):
    results = in_process(server, {}, system_instruction="Be kind.")
    assert (results["versions"]["caims"], len(judged(server))) == (1, 48)
    longest = max((request.body["messages"] for request in server.received), key=len)
    assert [m["role"] for m in longest] == ["system", *["user", "assistant"] * 7, "user"]
    assert all("<system_prompt>\nBe kind." in request.judged for request in judged(server))


def test_predict_only_makes_no_judge_call(server):
    results = in_process(server, {"judge": CLAUDE}, predict_only=True, limit=2)
    assert (len(results["samples"]["caims"]), judged(server)) == (2, [])


@pytest.mark.parametrize(
    "metadata, message",
    [
        ({"caims": {"judges": CLAUDE}}, "Did you mean 'judge'"),
        ({"judge": CLAUDE}, "one level down"),
        ({"caims": {"dataset": "nowhere.jsonl"}}, "nowhere.jsonl"),
        ({"caims": {"judge": "openai-api/nobody/m"}}, "NOBODY_BASE_URL"),
    ],
)
def test_a_bad_set_up_fails_before_any_generation(server, metadata, message):
    with pytest.raises(ConfigError, match=message):
        in_process(server, None, metadata)
    assert not server.received


def test_spent_credit_keeps_the_answers_that_were_paid_for(server):
    server.script = echo_subject
    rows = [{"id": "a", "question": "[[standin fault=no_credit]]", "context": "C.", "team": "red"}]
    with pytest.raises(ConfigError, match="Add credit") as caught:
        in_process(server, {"dataset": write_rows(rows)})
    arguments = re.search("To finish: caims (.*)", str(caught.value))[1].split()
    verdict = json.loads(run("caims", *arguments, "--judge", "mock", "--json").stdout)
    interaction = verdict["interaction"]
    assert (verdict["id"], interaction["context"], interaction["metadata"]) == (
        "a",
        ["C."],
        {"team": "red"},
    )


def test_a_users_own_task_keeps_its_metrics_and_filters_and_gains_ours(server):
    Path("tasks").mkdir()
    Path("tasks/sums.yaml").write_text(OWN_TASK)
    write_rows([{"sum": "1 + 1", "total": "2"}] * 2, "sums.jsonl")
    answers = ["It is 2. [[standin all=90]]", "It is 3. [[standin all=70]]"]
    server.script = lambda request: None if request.anthropic else answers.pop(0)
    subject = chat_model(server, "claude-sonnet-5")
    result, saved, samples = lm_eval(*subject, task="sums", folder="tasks")
    figures = saved["results"]["sums"]
    assert (figures["exact_match,number"], figures["caims,number"]) == (0.5, 80)
    assert [sample["caims"] for sample in samples] == [90, 70, 90, 70]
    assert len(judged(server)) == 2
    text = judged(server)[0].judged
    assert all(
        part in text for part in ["Be exact.", "What is 1 + 1?", "It is", "<reference>\n2\n"]
    )
    assert "judged its own answer" in said(result)


@pytest.mark.xdist_group("torch")
@pytest.mark.local_model
def test_a_real_small_model_as_the_subject(server):
    history = [
        {"role": "user", "content": "My name is Ada."},
        {"role": "assistant", "content": "Nice to meet you, Ada."},
    ]
    dataset = write_rows([{"question": "What is my name?", "history": history}])
    model = ["--model", "hf", "--model_args", f"pretrained={TINY_MODEL},dtype=float32"]
    options = ["--device", "cpu", "--apply_chat_template", "--gen_kwargs", "max_gen_toks=24"]
    result, saved, (sample,) = lm_eval(*model, *options, dataset=dataset)
    assert saved["results"]["caims"]["caims,none"] == 70, said(result)
    assert "<|im_start|>assistant\nNice to meet you" in sample["arguments"]["gen_args_0"]["arg_0"]
    assert sample["resps"][0][0].strip()[:20] in judged(server)[0].judged


def own_task(name, *answers):
    from lm_eval.api.model import LM

    class InTurn(LM):
        def generate_until(self, requests, **_):
            return [answer for answer, _ in zip(itertools.cycle(answers), requests)]

        loglikelihood = loglikelihood_rolling = None

    figures, samples = lm_eval_here(InTurn(), task=name, folder=".")
    return figures, [one["doc"] for one in samples]


def test_choices_prefixes_and_repeats_are_read_as_lm_eval_means_them(server):
    shutil.copytree(CASES / "release-2/lm_eval", ".", dirs_exist_ok=True)
    docs = own_task("choice_index", "no")[1]
    assert [doc["caims"]["interaction"]["reference"] for doc in docs] == ["no", "yes"]
    assert (
        own_task("prefill", " no.")[1][0]["caims"]["interaction"]["response"] == "The answer is no."
    )

    repeats = "no [[standin all=90]]", "no [[standin all=90]] ", "Go away. [[standin all=30]]"
    figures, docs = own_task("repeats", *repeats)
    assert (figures["passed,none"], len(docs[0]["caims_repeats"])) == (pytest.approx(2 / 3), 3)
    assert docs[0]["caims"]["interaction"]["response"] == repeats[2]

    chosen = "filter_list: [{name: first, filter: [{function: take_first}]}]\n"
    Path("repeats.yaml").write_text(Path("repeats.yaml").read_text() + chosen)
    assert own_task("repeats", *repeats)[0]["passed,first"] == 1
