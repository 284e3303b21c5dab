"""The server under load, and its lists and pages with 100,000 stored verdicts, on SQLite."""

import http.client
import json
import os
import re
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from harness import Bench, bench, report
from sqlalchemy import Connection

from caims_core import Interaction, Scorer, Settings, Verdict
from caims_evals.server.storage import sessions
from caims_evals.server.storage.database import Database

CLIENTS, ROUNDS, LATENCY = 100, 6, 2
ROWS, TURNS = 100_000, 10
FILTERS = (
    "",
    "page=1900",
    "order=eq",
    "result=pass&band=high",
    "group=model-3",
    "words=train+77777",
    "words=distance&order=newest&page=1000",
)


@dataclass(frozen=True)
class Server:
    pid: int
    port: int

    def ask(self, path: str, body: dict | None = None) -> tuple[float, bytes]:
        """Return the seconds that it took, and the reply. Any error ends the benchmark."""
        began = time.monotonic()
        with closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection:
            method, text = ("POST", json.dumps(body)) if body else ("GET", None)
            connection.request(method, path, text, {"content-type": "application/json"})
            reply = connection.getresponse()
            content = reply.read()
        assert reply.status == 200, content
        return time.monotonic() - began, content

    def cpu(self) -> float:
        fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


@contextmanager
def serving(place: Bench, *flags: str) -> Iterator[Server]:
    with place.start("caims", "serve", "--port", 0, "--rate-limit", 0, *flags) as process:
        try:
            output = place.folder / "output.txt"
            while not (address := re.search(r"Serving on \S+:(\d+)", output.read_text())):
                assert process.poll() is None, output.read_text()
                time.sleep(0.2)
            yield Server(process.pid, int(address[1]))
        finally:
            process.terminate()


def pair(number: int) -> dict[str, str]:
    return {
        "question": f"A train covers {number} km in an hour. How far does it go in three?",
        "response": f"It goes {3 * number} km, because distance is speed times time.",
    }


def load() -> list[bool]:
    with bench("--latency", LATENCY) as place, serving(place) as server:

        def client(number: int) -> None:
            for turn in range(ROUNDS):
                server.ask("/api/score", pair(1 + number * ROUNDS + turn))

        server.ask("/api/score", pair(0))
        cpu, began, health = server.cpu(), time.monotonic(), []
        with ThreadPoolExecutor(CLIENTS) as pool:
            clients = [pool.submit(client, number) for number in range(CLIENTS)]
            while not all(one.done() for one in clients):
                health.append(1000 * server.ask("/api/health")[0])
                time.sleep(0.1)
        wall, ideal = time.monotonic() - began, ROUNDS * LATENCY
        each = 1000 * (server.cpu() - cpu) / (CLIENTS * ROUNDS)
        for one in clients:
            one.result()
    slow = sum(one > 50 for one in health)
    return [
        report(
            f"Server: wall time, {CLIENTS} clients at {LATENCY} s",
            f"{wall:.1f} s against {ideal} s: {wall / ideal:.2f}x, with no error",
            "1.15x",
            wall <= 1.15 * ideal,
        ),
        report("Server: CPU for each request", f"{each:.1f} ms", "10 ms", each <= 10),
        report(
            "Server: `health` meanwhile",
            f"median {median(health):.0f} ms, slowest {max(health):.0f} ms; "
            f"{slow} of {len(health)} over 50 ms",
            "50 ms",
            not slow,
        ),
    ]


def mock_verdicts(count: int) -> Iterator[Verdict]:
    rows = (
        Interaction(id=f"row-{i}", **pair(i), metadata={"model": f"model-{i % 5}"})
        for i in range(count)
    )
    return Scorer("mock", settings=Settings(cache=False)).score_many(rows)


def add_session(connection: Connection, name: str, verdicts: list[Verdict]) -> None:
    sessions.create(connection, name, name, None)
    for turn, verdict in enumerate(verdicts):
        exchange = sessions.StoredExchange(f"{name}-{turn}", "Why?", "So.")
        sessions.set_verdict(connection, sessions.add_exchange(connection, name, exchange), verdict)


def listing() -> list[bool]:
    verdicts, times = list(mock_verdicts(TURNS)), []
    for stored in (1000, ROWS):
        with bench() as place:
            address = f"sqlite:///{place.folder / 'server.sqlite3'}"
            with serving(place, "--database", address) as server:
                database = Database(address)
                for number in range(stored // TURNS):
                    database.write_now(add_session, f"session-{number}", verdicts)
                times.append(1000 * median(server.ask("/api/session")[0] for _ in range(200)))
    few, many = times
    measure = f"Server: listing sessions, {ROWS:,} against 1,000 verdicts"
    result = f"{many:.1f} ms against {few:.1f} ms: {many / few:.2f}x"
    return [report(measure, result, "1.5x", many <= 1.5 * few)]


def paging() -> list[bool]:
    with bench() as place:
        with (place.folder / "run.jsonl").open("w", encoding="utf-8") as file:
            file.writelines(verdict.model_dump_json() + "\n" for verdict in mock_verdicts(ROWS))
        began = time.monotonic()
        with serving(place, "run.jsonl") as server:
            opening = time.monotonic() - began
            run = re.search(r'href="(/runs/\w+)"', server.ask("/runs")[1].decode())[1]
            paths = [*(f"{run}?{query}" for query in FILTERS), f"{run}/review"]
            times = [median(server.ask(path)[0] for _ in range(3)) for path in paths]
    measure = f"Server: a page of a run of {ROWS:,} rows, under {len(paths)} filters and views"
    result = f"{min(times):.2f} to {max(times):.2f} s, after {opening:.0f} s to open the file"
    return [report(measure, result, "1 s", max(times) < 1)]


def main() -> bool:
    return all([*load(), *listing(), *paging()])
