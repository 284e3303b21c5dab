"""Alerts, as a receiver that checks their signatures sees them."""

import base64

import pytest
from standardwebhooks import Webhook

from caims_evals.server.config import WebhookConfig
from server_support import BROKEN, PAIR, WRONG, eventually, in_process, receiver
from support import CLAUDE

SECRET = f"whsec_{base64.b64encode(bytes(range(32))).decode()}"


@pytest.fixture
def hook():
    with receiver() as running:
        yield running


def test_each_kind_of_event_is_signed_and_holds_no_text(serve, database, hook):
    api = serve(database=database, webhook=WebhookConfig(hook.url, 50, secret=SECRET))
    drifting = {
        **PAIR,
        "response": "[[standin all=90 context_retention=5 topic_drift=5 coherence_loss=5]]",
    }
    for body in (PAIR, WRONG, BROKEN, drifting):
        api.post("/api/score", json=body | {"messageId": "m1", "webhook": "http://127.0.0.1:9"})
    kinds = {"score.low", "score.unscored", "context.drift"}
    eventually(lambda: {event["type"] for event in hook.events} == kinds)
    for headers, body in hook.deliveries:
        data = Webhook(SECRET).verify(body, headers)["data"]
        assert (data["callersMessageId"], data["score"] == 70) == ("m1", False)
        assert b"It is" not in body
        assert b"7 x 8" not in body


def test_text_is_sent_when_asked_and_a_slow_receiver_holds_up_no_request(serve, hook):
    api = serve(webhook=WebhookConfig(hook.url, with_text=True, secret=SECRET))
    hook.may_answer.clear()
    api.data("score", WRONG | {"question": "\x01" * 50_000})
    eventually(lambda: hook.events)
    api.data("score", WRONG, timeout=10)
    assert hook.events[0]["data"]["response"] == WRONG["response"]
    assert len(hook.deliveries[0][1]) < 20_000


def test_a_redirect_is_a_failure_and_is_retried_under_the_same_id(serve, hook):
    hook.statuses = [307]
    serve(webhook=WebhookConfig(hook.url, secret=SECRET)).data("score", WRONG)
    eventually(lambda: hook.events)
    (first, _), (second, _) = hook.deliveries
    assert first["webhook-id"] == second["webhook-id"]
    assert first["webhook-timestamp"] < second["webhook-timestamp"]


@pytest.mark.slow
def test_an_event_survives_a_kill(server, database, hook):
    flags = ("--judge", CLAUDE, "--database", database, "--webhook", hook.url)
    hook.statuses = [410]
    with in_process(*flags, CAIMS_WEBHOOK_SECRET=SECRET) as api:
        api.data("score", WRONG)
        eventually(lambda: "gone" in api.log.read_text())
        api.process.kill()
    with in_process(*flags, CAIMS_WEBHOOK_SECRET=SECRET):
        assert eventually(lambda: hook.events, 40)[0]["type"] == "score.low"
