import asyncio
import contextvars
import itertools
import multiprocessing
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import anyio
import pytest

from caims_core import Reply, Scorer, Settings
from support import GPT, Scripted, answer, marks

SAMPLE = contextvars.ContextVar("sample", default=None)


def test_the_sync_api_works_inside_a_running_loop_without_patching_it(server, judge):
    scorer, before = Scorer(judge), asyncio.BaseEventLoop.run_until_complete

    async def notebook():
        # The same call is in flight on this loop, which the sync call is about to block.
        pending = asyncio.create_task(scorer.score_async(answer()))
        await asyncio.sleep(0)
        return scorer.score(answer()).score, (await pending).score

    assert asyncio.run(notebook()) == (70, 70)
    assert asyncio.BaseEventLoop.run_until_complete is before


def test_the_async_api_works_across_loops_and_under_trio(server, judge):
    scorer = Scorer(judge, samples=2)
    for number, backend in enumerate(["asyncio", "asyncio", "trio"]):
        assert anyio.run(scorer.score_async, answer(number), backend=backend).status == "ok"
    assert len(server.received) == 6


def test_threads_share_one_scorer_and_its_limit(server, judge):
    server.settings.latency = 0.05
    scorer = Scorer(judge, settings=Settings(concurrency=3))
    with ThreadPoolExecutor(10) as pool:
        verdicts = list(
            pool.map(scorer.score, [answer(f"[[standin all={70 + i}]]") for i in range(20)])
        )
    assert [verdict.score for verdict in verdicts] == list(range(70, 90))
    assert server.stats.peak_concurrency <= 3


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_used_scorer_works_on_both_sides_of_a_fork(server, judge):
    scorer = Scorer(judge)
    scorer.score(answer())
    fork = multiprocessing.get_context("fork")
    queue = fork.Queue()
    child = fork.Process(
        target=lambda: queue.put(scorer.score(answer("Child.")).score), daemon=True
    )
    child.start()
    assert queue.get(timeout=60) == 70
    child.join()
    assert scorer.score(answer("Child.")).readings[0].cached
    assert scorer.score(answer("Parent.")).score == 70


def test_a_used_scorer_can_be_sent_to_another_process(server, judge):
    scorer = Scorer(judge)
    scorer.score(answer())
    assert pickle.loads(pickle.dumps(scorer)).score(answer("Copy.")).score == 70


@pytest.mark.slow
def test_concurrency_is_not_capped_at_forty(server):
    server.settings.latency = 3
    list(Scorer(GPT, settings=Settings(concurrency=60)).score_many(map(answer, range(70))))
    assert 40 < server.stats.peak_concurrency <= 60


def test_an_endless_input_is_read_only_as_needed():
    counter = itertools.count()
    verdicts = Scorer("mock").score_many(answer(id=next(counter)) for _ in itertools.repeat(0))
    assert next(counter) == 0
    assert [verdict.id for verdict in itertools.islice(verdicts, 3)] == ["1", "2", "3"]
    assert next(counter) < 100


def test_a_slow_row_keeps_its_place_and_does_not_stall_the_rest():
    all_asked = threading.Event()

    class SlowFirst(Scripted):
        async def complete(self, request, /):
            self.requests.append(request)
            if len(self.requests) == 100:
                all_asked.set()
            while "Row 0." in request.messages[0].content and not all_asked.is_set():
                await anyio.sleep(0.01)
            return Reply(text=marks())

    scorer = Scorer(SlowFirst(), settings=Settings(concurrency=2, timeout=10))
    verdicts = scorer.score_many(answer(f"Row {i}.", id=i) for i in range(100))
    assert [(v.id, v.status) for v in verdicts] == [(str(i), "ok") for i in range(100)]


def test_rows_before_a_broken_input_still_come_out():
    def rows():
        yield from map(answer, range(3))
        raise OSError("disk")

    finished = []
    with pytest.raises(OSError, match="disk"):
        finished.extend(Scorer("mock").score_many(rows()))
    assert len(finished) == 3


def test_cancelling_one_caller_leaves_another_with_the_same_call_unharmed(server):
    server.settings.latency = 0.3
    scorer = Scorer(GPT)

    async def race():
        first, second = (asyncio.create_task(scorer.score_async(answer())) for _ in range(2))
        await asyncio.sleep(0.1)
        first.cancel()
        return (await second).score

    assert asyncio.run(race()) == 70


class OnOneLoop(Scripted):
    """Like a client that belongs to the loop on which it was made."""

    async def complete(self, request, /):
        self.seen = threading.current_thread(), SAMPLE.get()
        return await super().complete(request)


@pytest.mark.parametrize("backend", ["asyncio", "trio"])
def test_an_async_model_is_called_on_its_callers_loop_and_in_its_context(backend):
    model = OnOneLoop()

    async def host():
        SAMPLE.set("sample 7")
        return await Scorer(model, samples=2).score_async(answer())

    assert anyio.run(host, backend=backend).status == "ok"
    assert model.seen == (threading.current_thread(), "sample 7")


@pytest.mark.parametrize("backend", ["asyncio", "trio"])
def test_cancelling_a_row_cancels_its_async_models_call(backend):
    ends = []

    class Hanging(Scripted):
        async def complete(self, request, /):
            scope.cancel()
            try:
                await anyio.sleep_forever()
            finally:
                ends.append("cancelled")

    async def host():
        nonlocal scope
        with anyio.CancelScope() as scope:
            await Scorer(Hanging()).score_async(answer())

    scope = None
    anyio.run(host, backend=backend)
    assert ends == ["cancelled"]


def test_a_sync_call_does_not_wait_for_an_async_model_on_the_loop_that_it_blocks():
    begun = asyncio.Event()

    class FirstHangs(Scripted):
        async def complete(self, request, /):
            if not begun.is_set():
                begun.set()
                await asyncio.Event().wait()
            return await super().complete(request)

    scorer = Scorer(FirstHangs(), settings=Settings(concurrency=1))

    async def notebook():
        pending = asyncio.create_task(scorer.score_async(answer()))
        await begun.wait()
        score = scorer.score(answer()).score
        pending.cancel()
        return score

    assert asyncio.run(notebook()) == 70


def test_many_async_callers_do_not_each_take_a_thread(server):
    scorer, most = Scorer(GPT, settings=Settings(concurrency=2)), set()
    server.script = lambda request: marks()

    async def host():
        before = set(threading.enumerate())
        await asyncio.gather(*(scorer.score_async(answer(number)) for number in range(60)))
        most.update(t for t in set(threading.enumerate()) - before if t.name == "caims-worker")

    asyncio.run(host())
    assert len(server.received) == 60
    assert len(most) < 20
