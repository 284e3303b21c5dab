"""Interactions, ids, and verdicts as they are saved."""

import json
import pickle
from datetime import date
from pathlib import Path

import pytest
from pydantic import ValidationError

from caims_core import (
    DISCLAIMER,
    CaimsError,
    Citation,
    Interaction,
    Message,
    ModelError,
    Rubric,
    Scorer,
    ToolCall,
    read_verdicts,
)
from support import KEYS, KPIS, Scripted, answer, marks, strict_json, turns

FIELDS = """kind format id status score composite band limited_by kpis subscores explanation
findings criteria spread readings failures alerts usage citations evidence_level tone provenance
interaction caveats disclaimer"""


def test_from_messages_splits_a_conversation():
    call = Message(role="assistant", tool_calls=[ToolCall(id="1", name="f", arguments="{}")])
    result = Message(role="tool", content="42", tool_call_id="1")
    earlier = turns("Hi", "Hello")
    messages = [*earlier, *turns("Sum?"), call, result, *turns("", "It is 42.", "Thanks")[1:]]
    assert Interaction.from_messages(messages, id=7) == Interaction(
        question="Sum?", response="It is 42.", history=earlier, steps=[call, result], id="7"
    )


def test_bad_interactions_are_refused():
    with pytest.raises(CaimsError, match="no assistant turn"):
        Interaction.from_messages(turns("Hi"))
    with pytest.raises(ValidationError, match="Did you mean 'reference'"):
        answer(refrence="56")
    with pytest.raises(ValidationError, match="response"):
        answer(None)
    with pytest.raises(CaimsError, match="Pass Interaction"):
        Scorer("mock").score({"question": "q", "response": "r"})


def test_made_ids_pair_two_models_runs_and_tell_repeats_apart():
    def ids(response):
        rows = [answer(response), answer(response, history=turns("a", "b")), answer(response)]
        return [verdict.id for verdict in Scorer("mock").score_many(rows)]

    first, other_history, repeat = ids("One model.")
    assert ids("Another model.") == [first, other_history, repeat]
    assert (repeat, len({first, other_history})) == (f"{first}-2", 2)


@pytest.mark.parametrize("reply", [marks(), "nonsense"])
def test_a_verdict_is_strict_json_and_reads_back_the_same(reply):
    metadata = {"nan": float("nan"), "day": date(2026, 1, 2), 3: {1}, "object": range}
    interaction = Interaction.from_messages(turns("東京?", "<think>x</think>🙂"), metadata=metadata)
    verdict = Scorer(Scripted(reply), samples=2).score(interaction)
    saved = strict_json(verdict.model_dump_json())
    assert list(saved) == FIELDS.split()
    assert (saved["kind"], saved["format"], saved["disclaimer"]) == ("verdict", 1, DISCLAIMER)
    assert saved["interaction"]["metadata"]["nan"] is None
    Path("v.jsonl").write_text(f"{verdict.model_dump_json()}\r\n\r\n", encoding="utf-8-sig")
    assert list(read_verdicts("v.jsonl")) == [verdict] == [pickle.loads(pickle.dumps(verdict))]


def test_fields_from_a_later_version_survive_reading_and_rescoring():
    saved = Scorer("mock").score(answer(history=turns("a"))).model_dump(mode="json")
    interaction, provenance = saved["interaction"], saved["provenance"]
    places = [saved, saved["readings"][0], saved["usage"], provenance, provenance["scoring"]]
    for place in [*places, interaction, interaction["history"][0]]:
        place["later"] = "kept"
    Path("v.jsonl").write_text(json.dumps(saved))
    (verdict,) = read_verdicts("v.jsonl")
    assert verdict.model_dump(mode="json") == saved
    assert verdict.rescore("caims-1").model_dump_json().count('"later":"kept"') == 7


@pytest.mark.parametrize(
    "line, message",
    [
        ('{"kind": "verdict", "format": 2}', "Upgrade"),
        ('{"kind": "verdict", "format": 1}', "damaged verdict"),
        ('{"question": "q"}', "not a verdict"),
        ('{"kind": "verd', "not JSON"),
    ],
)
def test_a_bad_results_file_is_named_with_its_line(line, message):
    Path("v.jsonl").write_text(f"\n{line}")
    with pytest.raises(CaimsError, match=f"v.jsonl, line 2: .*{message}"):
        list(read_verdicts("v.jsonl"))


def test_rescoring_makes_no_call_and_keeps_a_citation_cap():
    judge = Scripted(marks(90))
    verdict = Scorer(judge).score(answer())
    cited = verdict.model_copy(update={"citations": (Citation(text="x", status="not_found"),)})
    rescored = cited.rescore(Rubric.load("caims-1").with_gate(0))
    assert (rescored.score, rescored.composite, rescored.limited_by) == (35, 90, "citations")
    assert len(judge.requests) == 1


def test_rows_have_the_same_flat_columns_scored_or_not():
    scored, unscored = (Scorer(Scripted(reply)).score(answer()).to_row() for reply in (marks(), ""))
    assert list(scored) == list(unscored)
    assert {scored[key] for key in ["score", *KPIS, *KEYS]} == {70}
    assert {unscored[key] for key in ["score", *KPIS, *KEYS]} == {None}
    assert not any(isinstance(value, dict | list | tuple) for value in scored.values())


def test_errors_cross_process_boundaries():
    error = pickle.loads(pickle.dumps(ModelError("Busy.", kind="busy", retryable=True)))
    assert (str(error), error.kind, error.retryable) == ("Busy.", "busy", True)
