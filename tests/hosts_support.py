"""Runs promptfoo and lm-eval as a user would, and reads what they save."""

import json
import shutil
import subprocess
from pathlib import Path

from support import ROOT, run, said

EXAMPLES = ROOT / "tasks/caims_tasks/projects"


def assertion(config=None, **fields):
    entry = {"type": "python", "value": "file://caims_assert.py", **fields}
    return entry | ({"config": config} if config else {})


def write_promptfoo(tests, prompts=("Answer this: {{query}}",), providers=("echo",), **fields):
    shutil.copy(EXAMPLES / "promptfoo/caims_assert.py", ".")
    config = {"prompts": prompts, "providers": providers, "tests": tests, **fields}
    Path("promptfooconfig.json").write_text(json.dumps(config))


def promptfoo(*arguments, env=None):
    """Return the command's result and the rows that it saved, in the order of the tests."""
    options = ["--no-cache", "--no-table", "-o", "results.json"]
    result = run("caims", "promptfoo", "eval", *arguments, *options, env=env)
    assert Path("results.json").exists(), said(result)
    rows = json.loads(Path("results.json").read_text("utf-8"))["results"]["results"]
    return result, sorted(rows, key=lambda row: (row["testIdx"], row["promptIdx"]))


def graded(row, index=0):
    return row["gradingResult"]["componentResults"][index]


def inspect_subject():
    from inspect_ai.model import get_model

    return get_model("openai/subject", responses_api=False, memoize=False)


def chat_model(server, name="subject"):
    url = f"{server.url}/v1/chat/completions"
    arguments = f"model={name},base_url={url},num_concurrent=1"
    return ["--model", "local-chat-completions", "--model_args", arguments, "--apply_chat_template"]


def lm_eval(*arguments, task="caims", folder=EXAMPLES / "lm-eval", **options):
    """Return the command's result, and the results and samples that it saved, if any."""
    shutil.rmtree("out", ignore_errors=True)
    metadata = ["--metadata", json.dumps({"caims": options})] if options else []
    saving = ["--output_path", "out", "--log_samples"]
    command = ["--tasks", task, "--include_path", folder, *arguments, *metadata, *saving]
    result = run("lm_eval", *command, stdin=subprocess.DEVNULL)
    saved = [json.loads(path.read_text("utf-8")) for path in Path("out").glob("*/results_*.json")]
    samples = [
        json.loads(line)
        for path in Path("out").glob("*/samples_*.jsonl")
        for line in path.read_text("utf-8").split("\n")
        if line
    ]
    return result, saved[0] if saved else None, samples


def lm_eval_here(subject, task="caims", folder=EXAMPLES / "lm-eval", **options):
    """Return a task's figures and samples. The command spends ten seconds on listing its tasks."""
    from lm_eval import simple_evaluate
    from lm_eval.tasks import TaskManager

    metadata = {"caims": options} if options else {}
    manager = TaskManager(include_path=str(folder), include_defaults=False, metadata=metadata)
    model = {"model": subject}
    if hasattr(subject, "url"):
        _, name, _, arguments, _ = chat_model(subject)
        model = {"model": name, "model_args": arguments, "apply_chat_template": True}
    saved = simple_evaluate(tasks=[task], task_manager=manager, bootstrap_iters=0, **model)
    return saved["results"][task], saved["samples"][task]
