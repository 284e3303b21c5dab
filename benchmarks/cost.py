"""Calls and client CPU for each item: ours, the bare SDK, three peers, and our cached rerun.

A figure for one item is the difference between a long run and a run of one, which cancels start-up.
"""

import json
import sys
from dataclasses import dataclass
from statistics import median

from clients import IN_FLIGHT, promptfoo_config, read_rows
from harness import ROOT, Bench, bench, report, write_rows

ITEMS, PEER_ITEMS, CACHED_ITEMS, ROUNDS = 1000, 100, 3000, 3
CLIENTS = ROOT / "benchmarks/clients.py"
PEERS = {"geval": "GEval", "inspect": "model_graded_qa", "promptfoo": "llm-rubric"}


@dataclass(frozen=True)
class PerItem:
    cpu_ms: float
    wall_ms: float
    calls: float


def command(here: Bench, client: str, count: int) -> list[object]:
    rows = write_rows(here.folder / f"rows-{count}.jsonl", count)
    if client == "promptfoo":
        config = promptfoo_config(read_rows(here.folder / rows))
        (here.folder / "promptfooconfig.json").write_text(json.dumps(config))
        return ["promptfoo", "eval", "--no-table", "-j", IN_FLIGHT]
    if client == "ours":
        return ["caims", "score", rows, "--concurrency", IN_FLIGHT, "-o", "verdicts.jsonl"]
    return [sys.executable, CLIENTS, client, rows]


def per_item(here: Bench, client: str, count: int, cache: str) -> PerItem:
    def run(items: int) -> tuple[float, float, int]:
        before, folder = here.stats()["requests"], str(here.folder / f"{cache}-{items}")
        cost = here.measure(*command(here, client, items), CAIMS_CACHE_DIR=folder)
        return 1000 * cost.cpu, 1000 * cost.wall, here.stats()["requests"] - before

    few, many = run(2), run(count + 2)
    return PerItem(*((long - short) / count for long, short in zip(many, few, strict=True)))


def typical(rounds: list[PerItem]) -> PerItem:
    return PerItem(*(median(vars(one)[name] for one in rounds) for name in vars(rounds[0])))


def main() -> bool:
    with bench(log="request.json") as logged:
        logged.measure(*command(logged, "ours", 2))
        request = (logged.folder / "request.json").read_bytes()
    with bench() as here:
        (here.folder / "request.json").write_bytes(request)
        runs = [
            [per_item(here, name, ITEMS, f"cold-{i}") for name in ("ours", "sdk", "threads")]
            for i in range(ROUNDS)
        ]
        ours, sdk, threads = (typical(list(column)) for column in zip(*runs, strict=True))
        per_item(here, "ours", CACHED_ITEMS, "warm")
        cached = typical([per_item(here, "ours", CACHED_ITEMS, "warm") for _ in range(ROUNDS)])
        traced = {"CAIMS_CACHE_DIR": str(here.folder / "warm-2"), "PYTHONPROFILEIMPORTTIME": "1"}
        imported = set(here.measure(*command(here, "ours", 2), **traced).output.split())
        peers = {}
        for name, label in PEERS.items():
            here.measure(*command(here, name, 1))  # writes its bytecode and set-up files
            peers[label] = per_item(here, name, PEER_ITEMS, name)
    calls = ", ".join(f"{label} {peer.calls:.0f}" for label, peer in peers.items())
    cpu = ", ".join(f"{label} {peer.cpu_ms:.0f} ms" for label, peer in peers.items())
    ratio, speed = ours.cpu_ms / sdk.cpu_ms, ours.wall_ms / cached.wall_ms
    no_sdk = not imported & {"anthropic", "openai"} and cached.calls == 0
    rates = f"{1000 / cached.wall_ms:,.0f} against {1000 / ours.wall_ms:,.0f} rows/s: {speed:.1f}x"
    mine = f"{ours.cpu_ms:.1f} ms"
    least = min(peer.cpu_ms for peer in peers.values())
    return all(
        [
            report("Calls per item", f"{ours.calls:g} ({calls})", "1", ours.calls == 1),
            report(
                "CPU per item, against the bare SDK",
                f"{mine} against {sdk.cpu_ms:.1f} ms: {ratio:.2f}x. Its sync client on threads "
                f"takes {threads.cpu_ms:.1f} ms: {ours.cpu_ms / threads.cpu_ms:.2f}x",
                "2x",
                ratio <= 2,
            ),
            report(
                "CPU per item, against peers", f"{mine} ({cpu})", "below all", ours.cpu_ms < least
            ),
            report(
                "Cached rerun",
                f"{rates}; {'no' if no_sdk else 'an'} SDK",
                "5x, no SDK",
                speed >= 5 and no_sdk,
            ),
        ]
    )
