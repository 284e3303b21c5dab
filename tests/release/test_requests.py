"""Released requests, byte for byte. A change to one would void the replies that users have cached.

Each file in requests/ holds what release 1 sent for one case, and never changes.
"""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from caims_core import Interaction, Message, Scorer, Settings, ToolCall
from support import CLAUDE, GPT, Scripted, in_turn, marks, turns

PINNED = Path(__file__).with_name("requests")
CALLS = (
    ToolCall(id="a", name="price", arguments='{"item":"lampe \\u00e0 pied"}'),
    ToolCall(id="b", name="stock", arguments="not JSON"),
)
STEPS = (
    Message(role="assistant", content="Let me look.", tool_calls=CALLS),
    Message(role="tool", tool_call_id="b", content="no such shelf", is_error=True, exit_code=2),
    Message(role="tool", tool_call_id="a", content='{"price": "35 \\u20ac"}'),
)
WHOLE = Interaction(
    history=(
        Message(role="system", content="Be brief & kind.\r\nNever say <maybe>."),
        *turns("My budget is 40.", "<think>Remember it.</think>Noted.", "Any lamps?"),
        *STEPS,
        Message(role="assistant", name="Shop", content="One, from Łódź."),
    ),
    context=("Lamps cost 35.", "  Sale:\n    東京 only"),
    question="Buy it, please.",
    steps=STEPS,
    response='<think>Easy.</think>Done: "35 €" & no <b>fee</b>.',
    reference="It is bought for 35.",
)
EXTENDING = """
name = "support"
extends = "caims-1"
%s
[kpis.care]
label = "Care"
weight = 0.2
note = "It answers customers."
[kpis.care.subscores.courtesy]
weight = 1.0
question = "Is the response courteous?"
low = "rude."
middle = "cold."
high = "kind."
"""
CASES = {
    "whole": {},
    "assistant": {"rubric": "caims-1-assistant", "samples": 2},
    "cut": {"max_chars": 12, "max_context_chars": 40, "max_history_turns": 1},
    "extending": {"rubric": "extending.toml"},
    "guidance": {"rubric": "guidance.toml"},
    "tone": {"tone": True},
}


def settings_for(case):
    Path("extending.toml").write_text(EXTENDING % "")
    Path("guidance.toml").write_text(EXTENDING % 'guidance = "Mind the house style."')
    return Settings(concurrency=1, **CASES[case])


def assert_pinned(name, found):
    assert found == json.loads((PINNED / f"{name}.json").read_bytes())


def cache_keys():
    with closing(sqlite3.connect("cache/cache.sqlite3")) as cache:
        return sorted(key for (key,) in cache.execute("SELECT key FROM replies"))


def valid_reply(request):
    fields = request.json_schema["properties"]
    return json.dumps({key: field.get("enum", [70])[0] for key, field in fields.items()})


@pytest.mark.parametrize("case", CASES)
def test_a_providers_request_and_its_cache_key_are_as_released(server, case):
    Scorer(Scripted(valid_reply, fingerprint="pinned"), settings=settings_for(case)).score(WHOLE)
    found = {"keys": cache_keys()}
    for judge in (CLAUDE, GPT):
        server.reset()
        assert Scorer(judge, settings=settings_for(case)).score(WHOLE).status == "ok"
        found[judge] = sorted({request.raw.decode() for request in server.received})
    assert_pinned(case, found)


@pytest.mark.parametrize("fault", ["invalid", "cut_off"])
def test_the_second_try_is_as_released(server, fault):
    found = {}
    for judge in (CLAUDE, GPT):
        server.script = in_turn(
            lambda request: request.reply("{", "truncated" if fault == "cut_off" else None), marks()
        )
        Scorer(judge).score(Interaction(question="Why?", response="Because."))
        found[judge] = server.received[-1].raw.decode()
    assert_pinned(f"after-{fault}", found)


def test_the_local_judges_questions_and_their_cache_keys_are_as_released():
    calls = (
        Scorer("local", settings=settings_for("extending")).__caims_run__().work([WHOLE]).calls()
    )
    assert_pinned("local", {call.key: call.request.model_dump_json() for call in calls})
