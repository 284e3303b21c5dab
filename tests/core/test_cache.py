import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from caims_core import Scorer, Settings, Usage
from standin_judge import StandinJudge
from support import API_KEY, CLAUDE, Scripted, answer, in_turn, marks, run

FILE = Path("cache/cache.sqlite3")


def sql(statement):
    with closing(sqlite3.connect(FILE, isolation_level=None)) as connection:
        return connection.execute(statement).fetchall()


def test_a_second_run_and_other_weights_cost_nothing(server, judge):
    first = Scorer(judge).score(answer(id="a"))
    second = Scorer(judge, rubric="caims-1").score(answer(id="b", metadata={"x": 1}))
    assert [verdict.readings[0].cached for verdict in (first, second)] == [False, True]
    assert second.usage == Usage(calls=0, input_tokens=0, output_tokens=0, cost_usd=0)
    assert second.provenance.judges == first.provenance.judges
    assert len(server.received) == 1


def test_more_samples_pay_only_for_the_new_ones(server, judge):
    Scorer(judge).score(answer())
    assert Scorer(judge, samples=3).score(answer()).usage.calls == 2


def test_failures_are_never_cached_and_a_mended_reply_is(server, judge):
    server.script = in_turn("{}", "{}", "{}", marks())
    assert [Scorer(judge).score(answer()).usage.calls for _ in range(3)] == [2, 2, 0]


def test_another_server_is_another_judge_but_another_key_is_not(server, monkeypatch):
    Scorer(CLAUDE).score(answer())
    monkeypatch.setenv("ANTHROPIC_API_KEY", "another")
    assert Scorer(CLAUDE).score(answer()).usage.calls == 0
    with StandinJudge() as other:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", other.url)
        assert Scorer(CLAUDE).score(answer()).usage.calls == 1
    assert API_KEY not in str(sql("SELECT * FROM replies"))


def test_a_cached_run_needs_no_key_and_imports_no_sdk(server, judge):
    Scorer(judge).score(answer())
    code = f"""
import sys
from caims_core import Interaction, Scorer
print(Scorer({judge!r}).score(Interaction(question="What is 7 x 8?", response="It is 56.")).score)
print(sorted({{"anthropic", "openai", "genai_prices"}} & set(sys.modules)))"""
    result = run("python", "-c", code, env={"ANTHROPIC_API_KEY": "", "OPENAI_API_KEY": ""})
    assert result.stdout.split() == ["70.0", "[]"], result.stderr


def test_with_the_cache_off_or_no_fingerprint_nothing_is_stored(server):
    for _ in range(2):
        assert Scorer(CLAUDE, settings=Settings(cache=False)).score(answer()).usage.calls == 1
        assert Scorer(Scripted()).score(answer()).usage.calls == 1
    assert not FILE.parent.exists()


def test_identical_calls_in_flight_share_one_request(server, judge):
    server.settings.latency = 1
    verdicts = list(Scorer(judge, settings=Settings(cache=False)).score_many([answer()] * 6))
    assert len(server.received) == sum(verdict.usage.calls for verdict in verdicts) == 1


def test_an_altered_entry_is_never_believed(caplog):
    scorer = Scorer(Scripted(marks(70), fingerprint="f"))
    scorer.score(answer())
    sql("UPDATE replies SET reply = replace(reply, '70', '99')")
    assert scorer.score(answer()).score == 70
    assert "damaged" in caplog.text


@pytest.mark.parametrize("fault", ["garbage", "no folder", "newer"])
def test_an_unusable_cache_warns_once_and_costs_no_score(caplog, fault):
    if fault == "no folder":
        FILE.parent.write_text("a file")
    else:
        FILE.parent.mkdir()
        sql("PRAGMA user_version = 99") if fault == "newer" else FILE.write_text("junk" * 999)
    verdicts = Scorer(Scripted(fingerprint="f")).score_many(map(answer, range(5)))
    assert [verdict.score for verdict in verdicts] == [70] * 5
    assert caplog.text.count("CAIMS_CACHE_DIR") == 1


def test_deleting_the_cache_takes_effect_in_a_running_process():
    scorer = Scorer(Scripted(fingerprint="f"))
    scorer.score(answer())
    shutil.rmtree(FILE.parent)
    assert [scorer.score(answer()).usage.calls for _ in range(2)] == [1, 0]


def test_processes_that_create_the_cache_at_once_lose_nothing():
    code = """
import sys
from pathlib import Path
from caims_core._models.cache import ReplyCache
print(flush=True); input()
for round in range(30):
    ReplyCache(Path(f"c{round}")).put(sys.argv[1], "m", "reply")"""
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    workers = [subprocess.Popen([sys.executable, "-c", code, str(i)], **pipes) for i in range(6)]
    for worker in workers:
        worker.stdout.readline()
    for worker in workers:
        worker.stdin.write(b"\n")
        worker.stdin.flush()
    assert [worker.communicate()[1] for worker in workers] == [b""] * 6
    for round in range(30):
        with closing(sqlite3.connect(f"c{round}/{FILE.name}")) as connection:
            assert connection.execute("SELECT count(*) FROM replies").fetchone() == (6,)
