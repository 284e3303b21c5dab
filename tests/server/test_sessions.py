"""Chats and sessions, on both databases."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cli_support import caims
from server_support import PAIR, error_of, eventually
from support import CLAUDE, GPT, http_error

AWKWARD = "a\0b '); DROP TABLE caims_sessions; -- %s 氷🧊"


def test_a_chat_is_answered_scored_and_remembered(api, server):
    first = api.data("chat", {"message": AWKWARD})
    second = api.data("chat", {"message": "And then?", "sessionId": first["sessionId"]})
    assert (second["scores"]["composite"], second["score"]) == (70, 70)
    assert second["usage"]["outputTokens"] > 0
    asked, judged = server.received[-2:]
    assert [one["content"] for one in asked.body["messages"]] == [
        *(AWKWARD, first["message"], "And then?")
    ]
    assert judged.judged.count("And then?") == 1
    session = api.data(f"session/{first['sessionId']}")
    assert [one["role"] for one in session["messages"]] == ["user", "assistant"] * 2
    assert session["messages"][0]["content"] == AWKWARD
    assert session["_count"] == {"messages": 4, "scores": 2}


def test_sessions_are_listed_paged_renamed_and_deleted(api):
    names = [api.data("session", {"title": f"S{n}"})["id"] for n in range(3)]
    page = api.data("session?limit=1&offset=1")
    assert ([one["title"] for one in page["sessions"]], page["total"]) == (["S1"], 3)
    assert api.data("session?limit=1000")["limit"] == 100
    api.data("chat", {"message": "Hi", "sessionId": names[0]})
    renamed = api.data(f"session/{names[0]}", {"title": AWKWARD}, method="PATCH")
    assert (renamed["title"], renamed["scores"][0]["composite"]) == (AWKWARD, 70)
    api.data(f"session/{names[0]}", method="DELETE")
    for path in (names[0], f"{names[0]}/export", "%00"):
        assert error_of(api.get(f"/api/session/{path}")) == (404, "SESSION_NOT_FOUND")
    with api.services.database.engine.connect() as connection:
        for table in ("messages", "verdicts", "bodies", "words"):
            assert not connection.exec_driver_sql(f"SELECT * FROM caims_{table}").all()


def test_a_caller_chooses_only_among_the_operators_models(serve, server):
    api = serve(models=(GPT, CLAUDE))
    for route in ("chat", "session"):
        refused = api.post(f"/api/{route}", json={"message": "Hi", "model": "openai/another"})
        assert error_of(refused) == (400, "VALIDATION_ERROR")
    session = api.data("session", {"model": "claude-sonnet-5"})
    api.data("chat", {"message": "Hi", "sessionId": session["id"], "enableScoring": False})
    assert [one.body["model"] for one in server.received] == ["claude-sonnet-5"]


def test_a_failing_judge_loses_no_message_and_can_be_asked_again(api, server):
    server.script = lambda request: http_error(400, "No.") if request.anthropic else None
    said = api.data("chat", {"message": "Hi"})
    assert "scores" not in said
    assert said["score"] is None
    again = f"session/{said['sessionId']}/message/{said['messageId']}/score"
    assert error_of(api.post(f"/api/{again}")) == (503, "SCORING_UNAVAILABLE")
    server.script = lambda request: None
    assert api.data(again, method="POST")["score"] == 70
    session = api.data(f"session/{said['sessionId']}")
    assert session["messages"][1]["content"] == said["message"]
    assert session["_count"] == {"messages": 2, "scores": 1}


def test_a_failing_model_leaves_no_empty_session(api):
    reply = api.post("/api/chat", json={"message": "[[standin fault=bad_request]]"})
    assert error_of(reply) == (503, "MODEL_UNAVAILABLE")
    assert api.data("session")["total"] == 0


def test_the_database_takes_writes_while_a_model_is_being_called(api, server):
    name = api.data("session", {})["id"]
    with ThreadPoolExecutor(1) as pool:
        body = {"message": "[[standin latency=2]]", "sessionId": name, "enableScoring": False}
        slow = pool.submit(api.data, "chat", body)
        eventually(lambda: server.received)
        assert api.services.database.engine.pool.checkedout() == 0
        api.data(f"session/{name}", {"title": "Meanwhile"}, method="PATCH")
        assert slow.result()["sessionId"] == name


def test_a_message_that_is_sent_twice_is_answered_once(api, server):
    server.settings.latency = 0.5
    body = {"message": "Hi", "sessionId": api.data("session", {})["id"]}
    with ThreadPoolExecutor(3) as pool:
        assert len(set(pool.map(lambda _: api.data("chat", body)["messageId"], range(3)))) == 1
    assert server.stats.requests == 2
    server.settings.latency, key = 0, {"headers": {"idempotency-key": "k"}}
    first, second = (api.data("chat", {"message": "New"}, **key) for _ in range(2))
    assert (first["messageId"], server.stats.requests) == (second["messageId"], 4)


def test_an_export_is_results_that_the_commands_read(api):
    for n in range(3):
        api.data("score", PAIR | {"question": f"Q{n}?", "store": True, "sessionId": "live"})
    Path("live.jsonl").write_bytes(api.get("/api/session/live/export").content)
    assert caims("rescore", "live.jsonl", "--fail-under", 60).returncode == 0
    assert caims("rescore", "live.jsonl", "--fail-under", 80).returncode == 1
