"""POST /api/score, by the original's contract and with what we add."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import caims
import pytest

from caims_core import Scorer, Verdict
from server_support import BROKEN, PAIR, WRONG, error_of
from support import CLAUDE, GPT, KPIS, answer, fault, faults


def test_the_originals_client_reads_a_score_and_each_error(serve, server):
    server.script = lambda request: (
        None if "[[" in request.judged else faults(fault(), value=80, cfi=30)
    )
    api = serve(rubric="caims-1", keys=("one", "two"), rate_limit=4)
    client = caims.CaimsClient(api.url, api_key="two", max_retries=0)
    assert client.health()["status"] == "ok"
    result = client.score(**PAIR, history=[caims.Message("user", "Hello")])
    expected = Scorer(CLAUDE, rubric="caims-1").score(answer())
    assert (result.composite, result.raw["score"]) == (expected.composite, expected.score)
    assert {key: list(getattr(result, key).details) for key in KPIS} == KPIS
    assert (result.context_alert.level, result.context_alert.cfi_score) == ("warning", 30)
    assert result.interpretation.label == "SCORE PROXY MODÉRÉ"
    assert result.provenance.provider == "anthropic"
    assert "It is not so." in result.provenance.reasoning
    assert result.provenance.weights_used["cq"] == 0.35

    def refusal(who=client, **fields):
        with pytest.raises(caims.CaimsAPIError) as caught:
            who.score(**PAIR | fields)
        return caught.value.status, caught.value.code

    assert refusal(caims.CaimsClient(api.url, api_key="three")) == (401, "UNAUTHORIZED")
    assert refusal(**BROKEN) == (503, "SCORING_UNAVAILABLE")
    assert refusal(question="") == refusal(response="x" * 50_001) == (400, "VALIDATION_ERROR")
    assert refusal() == (429, "RATE_LIMITED")


def test_a_finding_lowers_our_score_and_leaves_the_composite(serve):
    reply = serve().post("/api/score", json=WRONG | {"unknown": 1}).json()
    data, verdict = reply["data"], Verdict.model_validate(reply["data"]["verdict"])
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", reply["meta"]["timestamp"])
    assert (data["scores"]["composite"], data["interpretation"]["color"]) == (90, "#00f5d4")
    assert data["score"] == verdict.score < 45
    assert (verdict.findings[0].quote, verdict.provenance.rubric) == ("54", "caims-2")
    assert data["evidenceCard"]["phenomenalConsciousness"] == "NOT_ASSESSED"


def test_context_reference_criteria_and_steps_reach_the_judge(serve, server):
    server.script = lambda request: faults(met=[False])
    call = {"id": "c", "type": "function", "function": {"name": "multiply", "arguments": "{}"}}
    steps = [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": "fifty-six"},
    ]
    extra = {"context": ["A table."], "reference": "Fifty", "criteria": "Rhymes.", "steps": steps}
    data = serve().data("score", PAIR | extra)
    for text in ("A table.", "Fifty", "Rhymes.", "multiply", "fifty-six"):
        assert text in server.received[0].prompt
    assert data["verdict"]["findings"][0]["kind"] == "unmet_criterion"


@pytest.mark.parametrize(
    "messages",
    [
        [{"role": "user", "content": "Hi?"}, {"role": "assistant", "content": "Yes."}],
        [{"type": "human", "content": "Hi?"}, {"type": "ai", "content": "Yes."}],
        {
            "contents": [
                {"role": "user", "parts": [{"text": "Hi?"}]},
                {"role": "model", "parts": [{"text": "Yes."}]},
            ]
        },
    ],
)
def test_messages_are_read_in_any_shape(serve, messages):
    asked = serve().data("score", {"messages": messages})["verdict"]["interaction"]
    assert (asked["question"], asked["response"]) == ("Hi?", "Yes.")


def test_the_scope_of_a_conversation_finds_a_fault_in_an_earlier_turn(serve, server):
    server.script = lambda request: faults(fault(quote="Lyon"))
    history = [{"role": "user", "content": "Capital?"}, {"role": "assistant", "content": "Lyon"}]
    data = serve().data("score", PAIR | {"history": history, "scope": "conversation"})
    assert data["verdict"]["findings"][0]["path"] == "history.1.content"


def test_an_ensemble_needs_two_judges_and_reports_their_gap(serve, server):
    server.script = lambda request: faults(value=100 if request.anthropic else 80)
    refused = serve().post("/api/score", json=PAIR | {"ensemble": True})
    assert error_of(refused) == (400, "ENSEMBLE_NOT_CONFIGURED")
    api = serve(judges=(CLAUDE, GPT))
    assert api.data("score", PAIR)["score"] == 100
    assert api.data("score", PAIR | {"judge": "gpt-4o"})["score"] == 80
    data = api.data("score", PAIR | {"ensemble": True, "samples": 2})
    assert data["ensemble"]["agreement"] == {"compositeSpread": 20, "meanAbsDiff": 20}
    assert [one["samplesOk"] for one in data["ensemble"]["judges"]] == [2, 2]
    assert (data["metadata"]["mode"], data["scores"]["cq"]["details"]) == ("ensemble", {})


def test_citations_are_verified_on_request(serve, registry):
    text = "See arXiv:2103.01234 and doi:10.5555/nothing."
    data = serve().data("score", PAIR | {"response": text, "verifyCitations": True})
    totals = data["verification"]["citations"]["totals"]
    assert (totals["total"], totals["verified"], totals["notFound"]) == (2, 1, 1)


def test_tone_has_the_originals_names(serve):
    emq = serve(settings={"tone": True}).data("score", PAIR)["scores"]["emq"]
    assert set(emq["details"]) <= {
        *("appropriateness", "valenceScore", "arousalScore", "diversityScore", "stability")
    }
    assert emq["responseEmotion"]["primary"]["cluster"]


@pytest.mark.parametrize(
    ("body", "named"),
    [
        (b"{", "JSON"),
        (b"\xff\xfe\xfd", "JSON"),
        (b"[" * 5000 + b"]" * 5000, "nested"),
        (b"[]", "body"),
        ({"question": "Q"}, "response"),
        (PAIR | {"samples": 1.5}, "samples"),
        (PAIR | {"history": [{"role": "system", "content": ""}]}, "history.0.role"),
        (PAIR | {"judge": "openai/another"}, CLAUDE),
        (PAIR | {"messages": []}, "takes the place"),
        ({"messages": [{"role": "user", "content": "Hi"}]}, "assistant"),
        (PAIR | {"store": True, "sessionId": "a/b"}, "sessionId"),
    ],
)
def test_a_bad_body_is_a_400_that_names_the_cause(serve, server, body, named):
    reply = serve().post(
        "/api/score", content=body if isinstance(body, bytes) else json.dumps(body)
    )
    assert error_of(reply) == (400, "VALIDATION_ERROR")
    assert named in reply.json()["error"]["message"]
    assert not server.received


def test_an_oversized_body_is_refused_with_or_without_its_length(serve):
    api, chunks = serve(), (b" " * 1_000_000 for _ in range(17))
    for content in (b" " * 17_000_000, chunks):
        assert error_of(api.post("/api/score", content=content)) == (413, "PAYLOAD_TOO_LARGE")


def test_a_refused_key_is_a_503_and_the_server_recovers(serve, server):
    api = serve()
    server.settings.api_key = "another"
    assert error_of(api.post("/api/score", json=PAIR)) == (503, "SCORING_UNAVAILABLE")
    server.settings.api_key = None
    assert api.data("score", PAIR)["score"] == 70


def test_repeated_and_simultaneous_requests_pay_and_store_once(api, server):
    server.settings.latency = 0.3
    body = PAIR | {"store": True, "sessionId": "live", "messageId": "m1"}
    with ThreadPoolExecutor(6) as pool:
        names = set(pool.map(lambda _: api.data("score", body)["messageId"], range(7)))
    session = api.data("session/live")
    assert (len(names), server.stats.requests) == (1, 1)
    assert session["_count"] == {"messages": 2, "scores": 1}
    assert session["messages"][1]["verdict"]["id"] == "m1"


def test_nothing_is_stored_unless_asked_and_an_unscored_verdict_is_kept(api):
    api.data("score", PAIR | {"sessionId": "live"})
    assert api.data("session")["total"] == 0
    reply = api.post("/api/score", json=BROKEN | {"store": True, "sessionId": "live"})
    assert error_of(reply) == (503, "SCORING_UNAVAILABLE")
    assert api.data("session/live")["messages"][1]["verdict"]["status"] == "unscored"


def test_the_days_cap_holds_across_a_restart(serve, database, server):
    options = {"database": database, "settings": {"max_cost": 0.05}}
    api, spent = serve(**options), 0
    for n in range(30):
        reply = api.post("/api/score", json=PAIR | {"question": f"Question {n}?"})
        if not reply.is_success:
            break
        spent += reply.json()["data"]["verdict"]["usage"]["cost_usd"]
    assert 0.02 < spent <= 0.05
    paid = server.stats.requests
    refused = serve(**options).post("/api/score", json=PAIR)
    assert error_of(refused) == (503, "SCORING_UNAVAILABLE")
    assert "midnight" in refused.text
    assert server.stats.requests == paid
