"""What each host really hands over, and what the judge then reads."""

import shutil
from pathlib import Path

import pytest
from deepeval.test_case import LLMTestCase, MLLMImage
from inspect_ai import Task, eval
from inspect_ai.agent import react
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model

from caims_core import ConfigError
from caims_evals.deepeval import CaimsMetric
from caims_evals.inspect_ai import caims
from caims_evals.promptfoo import get_assert
from hosts_support import promptfoo
from support import CASES


@pytest.mark.parametrize(
    "name, words",
    [
        ("context_transform", "<passage>After 30 days: store credit.</passage>"),
        ("gemini_turns", "<assistant>Noted.</assistant>\n</history>\n\n<question>\nPick a lamp."),
        (
            "gemini_native",
            "<question>\n[document not shown]\nWhat is the invoice total?\n[image not shown]",
        ),
        ("image_output", "<response>\n[image not shown]\n"),
    ],
)
def test_promptfoos_cases(server, name, words):
    shutil.copytree(CASES / "hosts/promptfoo", ".", dirs_exist_ok=True)
    Path("caims_assert.py").write_text("from caims_evals.promptfoo import get_assert\n")
    assert promptfoo("-c", f"{name}.yaml")[0].returncode == 0
    assert words in server.received[0].judged


def asserted(output, transform=None, **config):
    entry = {"type": "python", "config": config, "contextTransform": transform}
    response = {"metadata": {"docs": [{"text": "Wet."}], "notes": ["Dry."]}}
    context = {
        "prompt": "Q?",
        "config": config,
        "providerResponse": response,
        "test": {"assert": [entry]},
    }
    return get_assert(output, context)["metadata"]["interaction"]


def test_promptfoos_passages_are_never_lost_in_silence(server, caplog):
    assert asserted("A", "context.metadata?.docs.map((d) => d.text).join('\\n')")["context"] == [
        "Wet."
    ]
    assert asserted("A", "hard(1)", context_var="metadata.notes")["context"] == ["Dry."]
    for transform in ("file://passages.js", "context.metadata.absent"):
        with pytest.raises(ConfigError, match=r"context_var: metadata\.docs"):
            asserted("A", transform)
    assert (asserted("A")["context"], "does not see metadata.docs" in caplog.text) == ([], True)


def test_an_answer_that_only_starts_like_thinking_is_judged(server):
    answer = "Thinking: it is simple. The answer is 56."
    assert asserted(answer)["response"] == answer


def test_deepevals_images_are_marked_and_hit_the_cache(server):
    for _ in range(2):
        photo = MLLMImage(dataBase64="iVBORw0KGgo=", mimeType="image/png")
        CaimsMetric().measure(LLMTestCase(input=f"What is this? {photo}", actual_output="A heron."))
    assert ["What is this? [image not shown]" in one.judged for one in server.received] == [True]


@pytest.mark.parametrize(
    "nudges, options", [(1, {}), (22, {}), (1, {"on_continue": "Keep at it."})]
)
def test_an_inspect_agents_nudge_is_not_the_question(server, nudges, options):
    outputs = [ModelOutput.from_content("subject", "Still working.") for _ in range(nudges)]
    outputs.append(ModelOutput.for_tool_call("subject", "submit", {"answer": "56"}))
    for output in outputs:
        output.usage = ModelUsage()
    task = Task([Sample("What is 7 x 8?")], solver=react(**options), scorer=caims())
    eval(task, model=get_model("mockllm/subject", custom_outputs=outputs), display="none")
    assert "<question>\nWhat is 7 x 8?\n</question>" in server.received[0].judged
