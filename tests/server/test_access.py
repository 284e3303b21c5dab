"""Keys, other sites, rates, and what the command refuses to start with."""

import re
import time

import pytest

from caims_evals.server.app import routes
from cli_support import caims
from server_support import BROKEN, PAIR, error_of, in_process
from support import API_KEY, CLAUDE, said

OPEN = {"/api/health"}


def test_with_keys_every_route_that_has_data_needs_one(serve):
    api = serve(keys=("secret",))
    for path, methods in routes().openapi()["paths"].items():
        for method in methods if path not in OPEN else ():
            reply = api.request(method, re.sub(r"{\w+}", "1", path), content=b"{")
            assert error_of(reply) == (401, "UNAUTHORIZED"), path
    for path in (*OPEN, "/api/openapi.json", "/api/docs"):
        assert api.get(path).status_code == 200
    assert api.get("/api/session", headers={"x-api-key": "secret"}).is_success
    outranked = {"x-api-key": "secret", "authorization": "Bearer wrong"}
    assert api.get("/api/session", headers=outranked).status_code == 401


def test_an_empty_list_of_keys_lets_nobody_in(serve, monkeypatch):
    monkeypatch.setenv("CAIMS_API_KEYS", " , ")
    assert error_of(serve().get("/api/session")) == (503, "AUTH_MISCONFIGURED")


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "other.example"},
        {"host": "127.0.0.1.other.example"},
        {"origin": "https://other.example"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site", "sec-fetch-dest": "image"},
    ],
)
def test_without_keys_another_site_can_neither_read_nor_spend(serve, server, headers):
    api = serve()
    for reply in (
        api.get("/api/session", headers=headers),
        api.post("/api/score", json=PAIR, headers=headers),
    ):
        assert error_of(reply) == (403, "FORBIDDEN")
    assert not server.received


def test_its_own_pages_and_named_hosts_are_served(serve):
    api = serve(allowed_hosts=("caims.example",))
    for headers in ({"origin": api.url}, {"host": "caims.example"}, {"host": "localhost:80"}):
        assert api.get("/api/session", headers=headers).is_success


def test_each_key_has_the_originals_rate_for_each_route(serve):
    api = serve(keys=("one", "two"), rate_limit=None)
    replies = [api.post("/api/session", headers={"x-api-key": "one"}) for _ in range(11)]
    assert [one.headers["x-ratelimit-remaining"] for one in replies] == [*"9876543210", "0"]
    assert error_of(replies[-1]) == (429, "RATE_LIMITED")
    assert 1 <= int(replies[-1].headers["retry-after"]) <= 60
    assert int(replies[-1].headers["x-ratelimit-reset"]) > time.time()
    assert api.post("/api/session", headers={"x-api-key": "two"}).status_code == 201
    assert api.get("/api/session", headers={"x-api-key": "one"}).is_success


@pytest.mark.slow
@pytest.mark.parametrize(("flags", "status"), [((), 429), (("--trusted-proxy", "127.0.0.1"), 200)])
def test_a_forwarded_address_counts_only_behind_a_named_proxy(flags, status):
    with in_process("--judge", "mock", "--rate-limit", 1, *flags) as api:
        for address in ("192.0.2.1", "192.0.2.2"):
            reply = api.get("/api/session", headers={"x-forwarded-for": address})
    assert reply.status_code == status


@pytest.mark.slow
def test_the_log_holds_no_key_and_no_judged_text(server):
    with in_process("--judge", CLAUDE, CAIMS_API_KEYS="our-key") as api:
        api.headers["x-api-key"] = "our-key"
        for body in (PAIR, BROKEN, {"question": "Private"}):
            api.post("/api/score?Private", json=body | {"question": "Private"})
        api.get("/api/session/Private")
    log = api.log.read_text()
    assert "POST /api/score 503" in log
    assert not re.search(f"Private|It is 56|our-key|{API_KEY}|Traceback", log)


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        (["--host", "0.0.0.0"], "CAIMS_API_KEYS"),
        (["--database", "mysql://host/name"], "sqlite:///PATH"),
        (["--database", "postgresql://caims:hidden@127.0.0.1:9/caims"], "Cannot use the database"),
        (["--webhook", "http://127.0.0.1:9"], "CAIMS_WEBHOOK_SECRET"),
        (["--alert-under", "50"], "--webhook"),
        (["missing.jsonl"], "missing.jsonl"),
    ],
)
def test_a_bad_start_is_refused_with_the_fix(flags, advice):
    result = caims("serve", "--judge", "mock", *flags)
    assert result.returncode == 2
    assert advice in said(result)
    assert "hidden" not in said(result)
