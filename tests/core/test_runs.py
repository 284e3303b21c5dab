"""What runs share, and what they must not: calls in flight, the reply store, budgets and rates."""

import asyncio
import ctypes
import json
import os
import pickle
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import anyio
import pytest

from caims_core import ConfigError, Scorer, Settings
from caims_core._base.options import Options
from cli_support import caims
from support import CLAUDE, GPT, Scripted, answer, run


class Slow(Scripted):
    async def complete(self, request, /):
        await anyio.sleep(0.05)
        return await super().complete(request)


def together(*scorers):
    async def score_all():
        return await asyncio.gather(*(scorer.score_async(answer()) for scorer in scorers))

    return asyncio.run(score_all())


def saved_replies(folder="cache"):
    with closing(sqlite3.connect(f"{folder}/cache.sqlite3")) as cache:
        return cache.execute("SELECT count(*) FROM replies").fetchone()[0]


def test_two_model_objects_with_one_fingerprint_each_make_their_own_call():
    broken, sound = Slow(RuntimeError("down"), fingerprint="f"), Slow(fingerprint="f")
    verdicts = together(Scorer(broken), Scorer(sound))
    assert [verdict.status for verdict in verdicts] == ["unscored", "ok"]
    assert (len(sound.requests), saved_replies()) == (1, 1)


def test_scorers_of_one_model_share_a_call_unless_each_has_a_cache_to_fill():
    model = Slow(fingerprint="f")
    together(*(Scorer(model, settings=Settings(cache=False)) for _ in range(2)))
    assert len(model.requests) == 1
    together(*(Scorer(model, settings=Settings(cache_dir=name)) for name in "ab"))
    assert (saved_replies("a"), saved_replies("b")) == (1, 1)


def test_a_scorer_made_under_another_key_sends_that_key(server, monkeypatch):
    for key in ("first-key", "second-key"):
        monkeypatch.setenv("OPENAI_API_KEY", key)
        Scorer(GPT).score(answer(key))
        assert server.received[-1].headers["authorization"] == f"bearer {key}"


@contextmanager
def write_lock():
    with closing(sqlite3.connect("cache/cache.sqlite3", isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


def test_a_write_lock_holds_up_neither_the_loop_nor_later_writes(caplog):
    model = Scripted(fingerprint="f")
    scorer = Scorer(model)
    scorer.score(answer("First."))

    async def turns_of_the_loop():
        scoring, turns = asyncio.create_task(scorer.score_async(answer("Locked."))), 0
        while not scoring.done():
            turns += len(model.requests) == 2  # from here on, all that is left is the write
            await asyncio.sleep(0.001)
        return turns

    with write_lock():
        assert asyncio.run(turns_of_the_loop()) > 5
        assert scorer.score(answer("Locked.")).readings[0].cached
    scorer.score(answer("Later."))
    for _ in range(1000):
        if saved_replies() == 3:
            break
        time.sleep(0.01)
    assert (saved_replies(), len(model.requests), caplog.text) == (3, 3, "")


def without_roots_powers():
    if os.geteuid() == 0:
        assert ctypes.CDLL(None).prctl(24, 1) == 0  # drops CAP_DAC_OVERRIDE from the bounding set


@pytest.mark.slow
def test_a_read_only_cache_is_read(server):
    score = ["score", "-q", "Why?", "--judge", GPT, "--json", "-r"]
    run("caims", *score, "Cached.")
    for path in (*Path("cache").iterdir(), Path("cache")):
        path.chmod(0o500)
    old, new = (
        run("caims", *score, r, preexec_fn=without_roots_powers) for r in ("Cached.", "No.")
    )
    assert (json.loads(old.stdout)["usage"]["calls"], old.stderr) == (0, "")
    assert (json.loads(new.stdout)["score"], "cannot be written" in new.stderr) == (70, True)


def test_one_budget_covers_all_that_a_scorer_does_on_any_thread_and_loop(server, monkeypatch):
    monkeypatch.setenv("CAIMS_MAX_COST", "0.05")
    scorer = Scorer(CLAUDE)
    with ThreadPoolExecutor(4) as pool:
        verdicts = list(pool.map(lambda i: asyncio.run(scorer.score_async(answer(i))), range(8)))
    verdicts += scorer.score_many(map(answer, range(8, 30)))
    assert 0.02 < sum(verdict.usage.cost_usd for verdict in verdicts) <= 0.05
    assert scorer.score(answer("More.")).failures[0].kind == "max_cost"
    assert Scorer(CLAUDE).score(answer("More.")).status == "ok"


def test_a_spent_budget_does_not_fail_another_scorers_identical_call(server):
    verdicts = together(Scorer(CLAUDE, settings=Settings(max_cost=0)), Scorer(CLAUDE))
    assert [verdict.status for verdict in verdicts] == ["unscored", "ok"]


def test_a_budget_for_a_model_with_no_price_is_refused():
    with pytest.raises(ConfigError, match="CAIMS_PRICES"):
        Scorer(Scripted(), settings=Settings(max_cost=1))


def test_one_rate_covers_separate_calls_of_a_scorer():
    scorer, began = Scorer(Scripted(), settings=Settings(rpm=600)), time.monotonic()
    for number in range(4):
        scorer.score(answer(number))
    assert time.monotonic() - began >= 0.3


def test_a_rows_model_is_checked_against_the_judge(server):
    own, other = (Scorer(GPT).score(answer(metadata={"model": m})) for m in ("gpt-4o", "llama"))
    assert ([alert.kind for alert in own.alerts], other.alerts) == (["self_judged"], ())


@pytest.mark.parametrize("judges", ["mock", [CLAUDE, GPT]])
def test_a_scorer_with_any_option_can_be_pickled(server, registry, monkeypatch, judges):
    settings = Settings(check_citations=True, tone=True, max_cost=1, rpm=6000, gate=0)
    scorer = Scorer(judges, samples=2, rubric="caims-2", settings=settings)
    before = scorer.score(answer())
    monkeypatch.setenv("CAIMS_GATE", "99")
    after = pickle.loads(pickle.dumps(scorer)).score(answer())
    assert (after.score, after.tone, after.citations) == (before.score, before.tone, ())
    assert (after.provenance.scoring, after.spread) == (before.provenance.scoring, before.spread)
    assert pickle.loads(pickle.dumps(Scorer("local")))


def test_every_option_is_a_flag_of_the_command():
    usage = caims("score", "--help").stdout
    assert [
        name for name in Options.model_fields if f"--{name.replace('_', '-')} " not in usage
    ] == []
