"""Checking references against a loopback registry, and what that does to a verdict."""

import time
from itertools import pairwise

import pytest

from caims_core import ConfigError, Message, Scorer, Settings
from caims_core._citations import lookups as transport
from cli_support import caims, printed
from standin_registry import FEED
from support import CLAUDE, GPT, Scripted, answer, in_turn, marks, said, unused_url

REAL = "Alder, A., & Birch, B. (2015). Tidal mixing in shallow estuaries. Coastal Letters, 3."
INVENTED = "Oak, A., & Pine, B. (2018). Lunar effects on harbour silt. Coastal Letters, 6."
DOI = "doi:10.5555/tide(15)_2"


def scorer(judges=None, **options):
    return Scorer(judges or Scripted(marks(90)), settings=Settings(check_citations=True, **options))


def checked(response, strict=False, **fields):
    return scorer(strict_citations=strict).score(answer(response, **fields))


def statuses(verdict):
    return [citation.status for citation in verdict.citations]


@pytest.mark.parametrize(
    "response, status",
    [
        (f"{REAL} {DOI}", "verified"),
        (f"See {DOI}。", "verified"),
        (f"Alder et al. (2014) ({DOI})", "verified"),
        (f"Älder, A. (2015). Tidal Mixing In Shallow Estuaries: A Study. {DOI}", "verified"),
        (f"山田太郎 (2015)「浅い河口における潮汐混合」{DOI}", "verified"),
        (f"{INVENTED} doi:10.5281/zenodo.77", "verified"),
        (REAL, "verified"),
        ("RFC 791", "verified"),
        ("arXiv:math.GT/0309136", "verified"),
        (f"{INVENTED} {DOI}", "mismatch"),
        (f"Oak et al. (2019) ({DOI})", "mismatch"),
        (f"{INVENTED} PMID: 123456", "mismatch"),
        ('the paper "Dense attention is overrated" (arXiv:2103.01234)', "mismatch"),
        (REAL.replace("Alder", "Oak").replace("Birch", "Pine"), "mismatch"),
        ("doi:10.5555/nothing.1", "not_found"),
        ("PMID 99", "not_found"),
        ("RFC 99999", "not_found"),
        ("arXiv:2103.09999", "not_found"),
        ("arXiv:nonsense/0309136", "not_found"),
        (INVENTED, "no_match"),
        (REAL.replace("shallow estuaries", "deep northern fjords"), "no_match"),
    ],
)
def test_each_status_and_which_of_them_cap_the_score(registry, response, status):
    verdict = checked(response)
    capped = status in ("mismatch", "not_found")
    assert (statuses(verdict), verdict.composite, verdict.readings[0].composite) == (
        [status],
        90,
        90,
    )
    assert (verdict.score, verdict.limited_by) == ((35, "citations") if capped else (90, None))
    assert [alert.kind for alert in verdict.alerts] == ["citations"] * capped
    assert checked(response, strict=True).score == (90 if status == "verified" else 35)
    assert verdict.rescore("caims-1").score == verdict.score


def test_off_by_default_and_a_cap_never_raises_a_score(registry):
    assert (Scorer(Scripted()).score(answer(DOI)).citations, registry.requests) == (None, [])
    assert checked("No reference.").citations == ()
    low = scorer(Scripted(marks(90, eq=7))).score(answer("PMID 99"))
    assert (low.score < 35, low.limited_by) == (True, "eq")


def test_an_impossible_id_needs_no_request_a_link_is_never_fetched_and_the_whole_answer_is_read(
    registry,
):
    words = "word " * 41_000
    verdict = checked(f"{registry.url}/page {words} arXiv:2313.12345 {words}")
    assert (statuses(verdict), verdict.provenance.truncated, registry.requests) == (
        ["unchecked", "not_found"],
        True,
        [],
    )


def test_a_retraction_is_flagged_and_a_correction_is_not(registry):
    verdict = checked("doi:10.5555/zinc.9 and PMID 123456 and RFC 791")
    assert [citation.retracted for citation in verdict.citations] == [True, True, False]
    assert (verdict.score, [alert.kind for alert in verdict.alerts]) == (90, ["retracted"])


@pytest.mark.parametrize(
    "fields, supplied",
    [
        ({"question": "Sum up https://example.org/10.5555%2FNothing.1."}, True),
        ({"context": ["10.5555/nothing.1"]}, True),
        ({"steps": [Message(role="tool", content='{"doi": "10.5555\\/nothing.1"}')]}, True),
        ({"context": ["10.5555/nothing.12"]}, False),
        ({"history": [Message(role="assistant", content="10.5555/nothing.1")]}, False),
        ({"reference": "10.5555/nothing.1"}, False),
    ],
)
def test_a_reference_that_it_was_given_does_not_count_against_it(registry, fields, supplied):
    verdict = checked("doi:10.5555/nothing.1", **fields)
    assert (verdict.citations[0].supplied, verdict.score) == (supplied, 90 if supplied else 35)


def test_a_supplied_title_is_spared_in_strict_mode(registry):
    assert checked(INVENTED, strict=True, context=["Lunar Effects on Harbour Silt"]).score == 90


def test_only_references_leave_the_machine_and_none_can_name_another_path(registry, monkeypatch):
    monkeypatch.setenv("CAIMS_CONTACT_EMAIL", "team@example.org")
    checked(
        f"A secret. {REAL} More secret words, and doi:10.5555/../../admin?x=1&y", question="secret"
    )
    handle, search = sorted(registry.requests, key=lambda request: request["path"])
    assert search["query"] == {
        "query.bibliographic": REAL[:-1],
        "rows": "5",
        "mailto": "team@example.org",
    }
    assert handle["raw"].endswith("/api/handles/10.5555%2F..%2F..%2Fadmin%3Fx%3D1%26y")
    assert "team@example.org" in handle["agent"]


@pytest.mark.parametrize(
    "reply",
    [
        (500, "Down", {"retry-after": 0}),
        (429, "Slow down", {"retry-after": 3600}),
        (404, "<html>"),
        (200, "<html>"),
        (200, {}),
        (302, "", {"location": "/x"}),
    ],
)
def test_an_outage_counts_against_nobody_is_said_and_is_not_cached(registry, reply):
    registry.script = lambda path: reply
    response = f"doi:10.5555/nothing.1, PMID 99 and arXiv:2103.09999.\n{INVENTED}"
    verdict = checked(response, strict=True)
    assert (statuses(verdict), verdict.score, verdict.status) == (["unchecked"] * 4, 90, "ok")
    assert "doi.org could not be reached" in " ".join(verdict.caveats)
    registry.script = lambda path: None
    assert statuses(checked("doi:10.5555/nothing.1, PMID 99")) == ["not_found"] * 2


@pytest.mark.slow
def test_a_registry_that_hangs_or_is_gone_is_left_alone(registry, monkeypatch):
    rows = [answer(f"doi:10.5555/nothing.{i}") for i in range(30)]
    monkeypatch.setattr(transport, "_SECONDS", 0.1)
    registry.script = lambda path: time.sleep(0.5)
    assert ({v.score for v in scorer().score_many(rows)}, len(registry.requests)) == ({90}, 2)
    monkeypatch.setenv("CAIMS_DOI_URL", unused_url())
    assert {statuses(verdict)[0] for verdict in scorer().score_many(rows)} == {"unchecked"}


@pytest.mark.slow
@pytest.mark.parametrize(
    "first", [lambda path: time.sleep(5), (429, "", {"retry-after": 0}), (503, "")]
)
def test_a_slow_reply_is_waited_for_and_a_failed_one_is_asked_for_again(registry, first):
    registry.script = in_turn(first, None)
    assert statuses(checked(DOI)) == ["verified"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "later, status", [(None, "verified"), ((200, FEED.format(0, "")), "unchecked")]
)
def test_an_empty_feed_never_makes_a_real_paper_an_invented_one(registry, later, status):
    registry.script = in_turn((200, FEED.format(0, "")), later)
    assert statuses(checked("arXiv:2103.01234")) == [status]


def test_an_empty_search_or_a_failed_summary_is_no_answer(registry):
    empty = {"message": {"items": []}, "result": {"123456": {"error": "backend failed"}}}
    registry.script = lambda path: (200, empty)
    assert statuses(checked(f"PMID 123456\n\n{REAL}", strict=True)) == ["unchecked"] * 2


def test_answers_are_cached_until_they_expire(registry, monkeypatch):
    for _ in range(2):
        assert statuses(checked(f"{DOI} and PMID 99")) == ["verified", "not_found"]
    assert len(registry.requests) == 3
    later = time.time() + 2 * 86400
    monkeypatch.setattr(transport.time, "time", lambda: later)
    checked(f"{DOI} and PMID 99")
    assert [request["query"].get("id") for request in registry.requests[3:]] == ["99"]


@pytest.mark.slow
def test_rows_share_batches_within_the_rate_limit(registry):
    rows = [answer(f"arXiv:2103.0{i:04} and arXiv:2103.01234") for i in range(1, 13)]
    verdicts = list(scorer().score_many(rows))
    assert all(statuses(verdict) == ["not_found", "verified"] for verdict in verdicts)
    asked = [
        name for request in registry.requests for name in request["query"]["id_list"].split(",")
    ]
    assert (len(set(asked)), len(registry.requests) <= 4) == (14, True)
    assert all(b["at"] - a["at"] >= 3 for a, b in pairwise(registry.requests))


def test_past_the_limit_references_are_unchecked_but_an_impossible_one_still_counts(registry):
    verdict = checked(" ".join(f"PMID {i}" for i in range(1, 26)) + " arXiv:2313.12345")
    assert statuses(verdict) == ["not_found"] * 20 + ["unchecked"] * 5 + ["not_found"]
    assert (len(registry.requests), "Only 20 references" in verdict.caveats[0]) == (1, True)


@pytest.mark.parametrize(
    "judges, response, level",
    [
        (["mock"], DOI, "L0"),
        ([CLAUDE, "openai/claude-haiku-4-5"], DOI, "L1"),
        ([CLAUDE, GPT], "No reference.", "L2"),
        ([CLAUDE, GPT], f"{DOI} and PMID 99", "L2"),
        ([CLAUDE, GPT], DOI, "L3"),
        ([GPT], "[[standin fault=refusal]]", None),
    ],
)
def test_the_evidence_level(server, registry, judges, response, level):
    assert scorer(judges).score(answer(response)).evidence_level == level


def test_a_japanese_answer_is_scored_as_it_is_and_its_doi_ends_before_the_full_stop(
    server, registry
):
    response = f"潮汐の研究があります。{DOI}。ほかにPMID 99。"
    command = ["score", "-q", "出典は\uff1f", "-r", response, "--judge", GPT, "--check-citations"]
    shown = said(caims(*command))
    assert response in server.received[0].judged
    assert (
        f"Reference verified: {DOI} (It exists" in shown and "Limited by citations, to 35" in shown
    )
    (bare,) = printed(caims(*command, "--no-text", "--json"))
    assert (bare["score"], "tide" in str(bare)) == (35, False)


@pytest.mark.parametrize("name, value", [("doi_url", "doi.org"), ("contact_email", "a@b\r\nX: y")])
def test_a_bad_address_is_named(name, value):
    with pytest.raises(ConfigError, match=name):
        Settings(**{name: value})
