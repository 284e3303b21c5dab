"""One saved result of every kind, made by the commands."""

import json
from pathlib import Path

from audit_support import worked_example
from cli_support import caims
from support import CLAUDE, GPT, write_rows


def chat(text, name, *scripts):
    messages = []
    for number, script in enumerate(scripts):
        messages += [
            {"role": "user", "content": f"{text} Question {number} of {name}?"},
            {"role": "assistant", "content": f"{text} Answer. [[standin {script}]]"},
        ]
    return messages


def answers(text, shift=0):
    return [
        {
            "id": f"r{i}",
            "messages": chat(text, f"r{i}", *[f"all={40 + shift + 6 * i}"] * (1 + i % 2)),
            "model": ("small", "large")[i > 3],
            "rating": i,
        }
        for i in range(8)
    ]


def save_every_kind(text="Plain."):
    """Needs the loopback provider. ``text`` goes wherever a user's words can."""
    drifting = chat(
        text, "drift", "all=85", "all=80 context_retention=5 topic_drift=5 coherence_loss=5"
    )
    extra = [
        {"id": "drifts", "messages": drifting, "model": "small"},
        {"id": "lost", "messages": chat(text, "lost", "fault=refusal"), "model": "small"},
    ]
    suite = {"question": text, "response": f"{text} [[standin all=90]]", "maxComposite": 30}
    trace = [json.loads(message.model_dump_json()) for message in worked_example()]
    trace[1]["tool_calls"][0]["arguments"] = json.dumps({"todos": [text]})
    judged = ["--judge", CLAUDE]
    commands = {
        "scores.jsonl": ["score", write_rows(answers(text) + extra), "--every-turn", *judged],
        "base.jsonl": ["score", write_rows(answers(text), "a.jsonl"), *judged],
        "new.jsonl": ["score", write_rows(answers(text, 9), "b.jsonl"), *judged],
        "comparison.json": ["compare", "base.jsonl", "new.jsonl"],
        "validation.json": ["validate", "base.jsonl", "--label", "rating"],
        "controls.json": [
            "controls",
            write_rows([suite | {"twin": "Yes."}], "suite.jsonl"),
            *judged,
        ],
        "debate.json": [
            "debate",
            text,
            "--model",
            GPT,
            *judged,
            "--persona=critic",
            "--persona=builder",
        ],
        "probes.json": ["probe", "--model", "reference"],
        "audit.json": ["audit", write_rows([{"messages": trace}], "trace.jsonl")],
        "audits.json": [
            "audit",
            "trace.jsonl",
            write_rows([{"messages": trace[:5]}], "short.jsonl"),
        ],
    }
    for name, command in commands.items():
        result = caims(*command, "-o", name)
        assert Path(name).exists(), result.stderr
    return [name for name in commands if name not in ("base.jsonl", "new.jsonl")]
