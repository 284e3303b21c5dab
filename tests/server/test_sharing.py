"""What a team relies on: labels that stay, true figures, and text that is gone when deleted."""

import json
import re
import threading
from pathlib import Path

import httpx2
import pytest
from sqlalchemy import func, select

from caims_core import Scorer, Settings
from caims_evals.server.config import WebhookConfig
from caims_evals.server.reviewing import Review
from caims_evals.server.storage import runs, tables
from caims_evals.server.storage.database import Database
from cli_support import caims, printed
from server_support import (
    BROKEN,
    DEBATE,
    PAIR,
    WRONG,
    error_of,
    eventually,
    in_process,
    label,
    labels_of,
    opened,
    receiver,
)
from support import CLAUDE, GPT, answer, fault, faults, http_error
from trust_support import run_of, saved, verdict_of

SECRET = "zanzibar"


def on_disk(word=SECRET):
    folders = Path(), Settings().cache_dir
    files = (path for folder in folders for path in folder.rglob("*.sqlite3*"))
    return [path.name for path in files if word.encode() in path.read_bytes()]


def text_of(api, path, **wanted):
    return " ".join(re.sub("<[^>]+>", " ", api.get(path, params=wanted).text).split())


def test_each_reviewer_keeps_a_label_and_validate_reads_them_all(api):
    path = opened(api, name := saved("run.jsonl", run_of([10, 90] * 3)))
    for place in range(6):
        label(api, path, place, bool(place % 2), "A", "Mine")
        label(api, path, place, place != 2, "B")
    assert labels_of(api, path)[:2] == [("r0", "A", "fail", "Mine"), ("r0", "B", "pass", "")]
    (result,) = printed(caims("validate", name, "--labels", "labels.csv", "--json"))
    assert (result["raters"]["rows"], result["label_problems"]["tied"]) == (6, ["r0", "r4"])
    assert error_of(label(api, path, 0, True, " ")) == (400, "VALIDATION_ERROR")


def test_labels_follow_an_unchanged_answer_and_outlast_the_run_they_were_given_in(api):
    first = opened(
        api, saved("a.jsonl", [verdict_of("r0", 10), verdict_of("r1", 10), verdict_of("r2", 10)])
    )
    label(api, first, 0, False, note="Wrong")
    label(api, first, 1, False)
    later = [verdict_of("r1", 90, "Changed."), verdict_of("r0", 20), verdict_of("r2", 10)]
    second = opened(api, saved("b.jsonl", later))
    label(api, first, 2, True)
    api.delete(first)
    assert labels_of(api, second) == [("r0", "A", "fail", "Wrong"), ("r2", "A", "pass", "")]


def order_of_review(api, path, size=100):
    run = path.rpartition("/")[2]
    return api.services.database.read_now(lambda c: Review.of(c, run).sample(c, size))


def corrected_rates(api, path, name):
    """The page's sentence, and what `validate` makes of the download."""
    api.post("/reviewer", content="name=A")
    labels_of(api, path)
    (result,) = printed(caims("validate", name, "--labels", "labels.csv", "--json"))
    return text_of(api, f"{path}/review"), result


def test_rows_that_a_reviewer_picked_out_do_not_bend_the_failure_rate(api):
    path = opened(api, name := saved("run.jsonl", run_of([10, 90] * 150)))
    order = order_of_review(api, path)
    for place in order[:30]:
        label(api, path, place, bool(place % 2))
    passed_by_the_judge = [place for place in range(1, 300, 2) if place not in order[:50]]
    for place in passed_by_the_judge[:25]:
        label(api, path, place, False)
    shown, result = corrected_rates(api, path, name)
    assert "Corrected failure rate: 50.0%" in shown and "leaves out 25 labelled rows" in shown
    assert (result["failure_rate"]["corrected"], result["failure_rate"]["labelled"]) == (0.5, 30)
    assert result["confusion"]["missed"] == 25


def test_labels_on_only_the_unchanged_answers_give_no_failure_rate(api):
    path = opened(api, saved("a.jsonl", first := run_of([10, 90] * 20)))
    for place in range(40):
        label(api, path, place, bool(place % 2))
    later = [*first[:20], *(verdict_of(f"r{n}", 90, "Mended.") for n in range(20, 40))]
    shown, result = corrected_rates(api, opened(api, name := saved("b.jsonl", later)), name)
    assert "no corrected failure rate yet" in shown
    assert result["failure_rate"] is None and "outside the sample" in result["failure_rate_reason"]
    assert result["confusion"]["agreement"]["n"] == 20


def test_a_sample_that_was_drawn_further_counts_whole_despite_a_few_skips(api):
    path = opened(api, name := saved("run.jsonl", run_of([10, 90] * 150)))
    order = list(dict.fromkeys(order_of_review(api, path) + order_of_review(api, path, 200)))
    for number, place in enumerate(order[:150], 1):
        if number % 10:
            label(api, path, place, bool(place % 2))
    shown, result = corrected_rates(api, path, name)
    assert result["failure_rate"]["labelled"] == 135 and "leaves out" not in shown


def test_each_scope_of_a_run_can_be_reviewed(api):
    both = [Scorer("mock", scope=scope).score(answer()) for scope in ("turn", "conversation")]
    path = opened(api, saved("both.jsonl", both))
    api.post("/reviewer", content="name=A")
    for place, scope in enumerate(("turn", "conversation")):
        assert f"/labels/{place}" in api.get(f"{path}/review", params={"scope": scope}).text
        assert "mean score of 1 row" in text_of(api, path, scope=scope)


@pytest.mark.parametrize("kind", ["session", "debate", "run"])
def test_deleting_leaves_no_text_in_the_database_its_log_or_the_cache(serve, server, kind):
    def script(request):
        found = (
            fault(quote=SECRET, reason=f"Not {SECRET}.") if SECRET in request.judged else fault()
        )
        return faults(found) if request.anthropic else f"It is {SECRET}."

    server.script = script
    judged = [Scorer(CLAUDE).score(answer(text)) for text in (f"It is {SECRET}.", "Another.")]
    api = serve(database="sqlite:///server.sqlite3")
    path = {
        "session": lambda: f"/api/session/{api.data('chat', {'message': 'Hi'})['sessionId']}",
        "debate": lambda: f"/api/debate/{api.data('debate', DEBATE)['debateId']}",
        "run": lambda: opened(api, saved("run.jsonl", judged[:1])),
    }[kind]()
    if kind == "debate":
        api.post(path)
    assert {name.partition(".")[0] for name in on_disk()} == {"server", "cache"}
    assert api.delete(path).is_success
    assert on_disk() == []
    assert Scorer(CLAUDE).score(answer("Another.")).usage.calls == 0


def test_a_request_that_is_not_stored_is_cached_in_memory_only(serve, server):
    server.script = lambda request: faults(fault(quote=SECRET))
    api = serve(database="sqlite:///server.sqlite3")
    for _ in range(2):
        api.data("score", PAIR | {"response": SECRET})
    assert (server.stats.requests, on_disk()) == (1, [])


def test_a_score_key_can_score_and_do_nothing_else(serve):
    api = serve(keys=("all",), score_keys=("service",), settings={"policy": "Never name Ada."})
    api.headers["x-api-key"] = "service"
    assert "Never name" not in str(api.data("score", PAIR | {"store": True, "sessionId": "s"}))
    for route in ("GET /api/session/s", "DELETE /api/session/s", "GET /dashboard", "POST /runs"):
        assert error_of(api.request(*route.split())) == (403, "FORBIDDEN")
    assert api.post("/sign-in", content="key=service").status_code == 401


@pytest.mark.parametrize("keys", [None, ("one",)])
def test_an_eval_run_meets_no_rate_limit(serve, keys):
    api = serve(judges=("mock",), rate_limit=None, keys=keys)
    replies = [api.post("/api/score", json=PAIR, headers={"x-api-key": "one"}) for _ in range(70)]
    assert {(one.status_code, "x-ratelimit-reset" in one.headers) for one in replies} == {
        (200, bool(keys))
    }


def test_a_cookie_is_refused_after_signing_out(serve):
    api = serve(keys=("secret",))
    cookie = api.post("/sign-in", content="key=secret").headers["set-cookie"].partition(";")[0]
    api.post("/sign-out")
    assert api.get("/api/session", headers={"cookie": cookie}).status_code == 401
    api.post("/sign-in", content="key=secret")
    assert api.get("/api/session").is_success


def test_metadata_is_kept_exported_filtered_and_grouped_and_runs_stay_out_of_the_traffic(api):
    for body, release in ((PAIR, "1"), (WRONG, "2=b"), (PAIR, "2=b"), (BROKEN, "2=b")):
        tags = {"release": release, "intent": "sum\0"}
        api.post("/api/score", json=body | {"store": True, "sessionId": "s", "metadata": tags})
    opened(api, saved("run.jsonl", run_of([10] * 7)))
    first = json.loads(api.get("/api/session/s/export").text.splitlines()[0])
    assert first["interaction"]["metadata"]["release"] == "1"
    whole = text_of(api, "/dashboard", by="release")
    assert ("2=b 50% 1 1" in whole, "mean score of 3 rows" in whole) == (True, True)
    assert "mean score of 2 rows" in text_of(api, "/dashboard", where="release=2=b", by="intent")
    assert "mean score of 7 rows" in text_of(api, "/dashboard", source="run")
    assert "/dashboard?period=day" in api.get("/rows", params={"period": "day"}).text


def test_an_exchange_is_stored_each_time_unless_it_has_an_id_or_a_key(api):
    for headers in ({}, {}, {}, {"idempotency-key": "k"}, {"idempotency-key": "k"}):
        api.data("score", PAIR | {"store": True, "sessionId": "s"}, headers=headers)
    assert api.data("session/s")["_count"]["scores"] == 4
    sent = [api.data("score", PAIR | {"store": True}, headers=headers) for _ in range(2)]
    assert sent[0]["sessionId"] == sent[1]["sessionId"]


def test_after_an_outage_failures_come_first_and_one_action_scores_the_rest(api, server):
    api.data("score", WRONG | {"store": True, "sessionId": "bad", "question": "Really bad?"})
    server.script = lambda request: http_error(400, "Down.")
    for number in range(3):
        error = api.post(
            "/api/score", json=PAIR | {"store": True, "question": f"Lost {number}?"}
        ).json()["error"]
        assert api.data(f"session/{error['sessionId']}")["messages"][1]["id"] == error["messageId"]
    page = text_of(api, "/dashboard")
    assert page.index("Really bad?") < page.index("Lost 0?")
    server.script = lambda request: None
    api.post("/rows/score")
    eventually(lambda: "mean score of 4 rows" in text_of(api, "/dashboard"))


def test_a_judge_that_hangs_meets_a_deadline(serve, server):
    server.settings.latency = 30
    reply = serve(settings={"timeout": 0.5}).post("/api/score", json=PAIR)
    assert (error_of(reply), server.stats.requests) == ((503, "SCORING_UNAVAILABLE"), 1)


def test_sessions_keep_their_last_model_and_are_found_by_latest_activity(serve):
    api = serve(models=(GPT, "mock"))
    old, new = (api.data("chat", {"message": text})["sessionId"] for text in ("Apples", "Pears"))
    api.data("chat", {"message": "Quinces?", "sessionId": old, "model": "mock"})
    assert "<option selected>mock" in api.get(f"/chat/{old}").text
    for find, expected in (("", [old, new]), ("pear", [new]), ("quinces", [old]), ("%", [])):
        assert (
            re.findall(r'<li><a href="/chat/(\w+)', api.get("/chat", params={"find": find}).text)
            == expected
        )
    assert api.data(f"session/{new}", {"title": " "}, method="PATCH")["title"] is None


def test_an_answer_that_stops_at_the_token_limit_is_marked_everywhere(serve):
    api, cut = serve(), "[[standin fault=truncated times=1]]"
    said = api.data("chat", {"message": cut})
    debate = api.data("debate", DEBATE | {"topic": f"Tabs? {cut}"})["debateId"]
    assert (said["cutOff"], api.data(f"debate/{debate}", {})["turn"]["cutOff"]) == (True, True)
    pages = f"/chat/{said['sessionId']}", f"/debates/{debate}"
    for path in (
        *pages,
        f"/api/session/{said['sessionId']}/export",
        f"/api/debate/{debate}/export",
    ):
        assert "at the token limit" in api.get(path).text


@pytest.mark.slow
def test_a_killed_server_leaves_no_upload_behind_and_the_next_scores_what_waited(server, serve):
    may_judge = threading.Event()

    def script(request):
        if request.anthropic:
            may_judge.wait(60)

    server.script = script
    Path("temporary").mkdir()
    flags = "--judge", CLAUDE, "--model", GPT, "--database", "sqlite:///s.sqlite3"
    body = Path(saved("run.jsonl", run_of([10]))).read_bytes() * 20_000
    stored = select(func.count()).select_from(tables.verdicts)
    with in_process(*flags, TMPDIR=str(Path("temporary").resolve())) as api:
        api.post("/chat", json={"message": "Hello?"})
        assert "1 unscored" in text_of(api, "/dashboard")
        threading.Thread(target=post_quietly, args=(api, body), daemon=True).start()
        database = Database("sqlite:///s.sqlite3")
        eventually(lambda: database.read_now(lambda c: c.scalar(stored)) > 1)
        api.process.kill()
    may_judge.set()
    assert (len(database.read_now(runs.unfinished)), list(Path("temporary").iterdir())) == (1, [])
    api = serve(database="sqlite:///s.sqlite3")
    eventually(lambda: "mean score of 1 row" in text_of(api, "/dashboard"))
    eventually(lambda: database.read_now(lambda c: c.scalar(stored)) == 1)


def post_quietly(api, body):
    with pytest.raises(httpx2.HTTPError):
        api.post("/runs", content=body)


@pytest.mark.parametrize("path", ["/services/T1/B1/x", f"/api/webhooks/{10**18}/x"])
def test_slack_and_discord_get_their_own_form_in_which_text_stays_text(serve, path):
    with receiver() as web:
        api = serve(webhook=WebhookConfig(web.url + path, with_text=True))
        api.data("score", WRONG | {"question": "<!channel> @everyone ``` " + "<" * 3000})
        (message,) = eventually(lambda: web.events)
    if "content" in message:
        assert (message["content"].count("```"), message["allowed_mentions"]) == (2, {"parse": []})
        assert len(message["content"]) <= 2000
    else:
        (text,) = (block["text"] for block in message["blocks"])
        assert (text["type"], "<" in str(message), len(text["text"]) <= 3000) == (
            "plain_text",
            False,
            True,
        )
    assert ("@everyone" in str(message), "low proxy score" in str(message)) == (True, True)
