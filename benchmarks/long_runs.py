"""Wall time, memory, a kill and transient faults, all of `caims score`."""

import sys
import time

from harness import bench, report, write_rows

LONGEST_WARM_UP = 4
WITH_WAIT = "from caims_core._models import backoff; backoff._WARM_UP_SECONDS = "


def wall_time(in_flight: int, latency: float, rounds: int, slow: float = 0) -> bool:
    """From the first request to the last reply, on the server's clock."""
    count, script = in_flight * rounds, {0: f" [[standin latency={slow}]]"} if slow else None
    with bench("--latency", latency) as here:
        rows = write_rows(here.folder / "rows.jsonl", count, script)
        here.measure("caims", "score", rows, "--concurrency", in_flight, "-o", "verdicts.jsonl")
        stats = here.stats()
    took = stats["last_reply_at"] - stats["first_request_at"]
    ideal = (count * latency + max(slow - latency, 0)) / in_flight
    ideal += min(slow or latency, LONGEST_WARM_UP)
    what = f"Wall time, {in_flight} in flight at {latency:g} s" + f", one row {slow:g} s" * bool(
        slow
    )
    return report(
        what,
        f"{took:.1f} s against {ideal:.1f} s: {took / ideal:.2f}x",
        "1.15x",
        took <= 1.15 * ideal,
    )


def prompt_cache(count: int = 200, in_flight: int = 16, latency: float = 1) -> bool:
    """Against the same run with no wait for the first call."""
    stats, took = [], []
    for wait in (0, LONGEST_WARM_UP):
        command = f"{WITH_WAIT}{wait}\nfrom caims_evals.cli import main; main()"
        with bench("--latency", latency, "--prompt-cache") as here:
            rows = write_rows(here.folder / "rows.jsonl", count)
            options = ["--concurrency", in_flight]
            here.measure(sys.executable, "-c", command, "score", rows, *options)
            stats.append(here.stats())
        took.append(stats[-1]["last_reply_at"] - stats[-1]["first_request_at"])
    cold, warm = (one["cache_writes"] for one in stats)
    return report(
        f"Writes to the prompt cache, {count} rows with {in_flight} in flight at {latency:g} s",
        f"{warm} in {took[1]:.1f} s, against {cold} in {took[0]:.1f} s with no warm-up",
        "2, and one call longer",
        warm <= 2 and took[1] <= took[0] + latency,
    )


def memory(suffix: str) -> bool:
    """With the mock judge, which loads no SDK: the small base makes any growth count for more."""
    with bench() as here:
        small, large = (
            here.measure(
                *("caims", "score", write_rows(here.folder / f"rows.{suffix}", count)),
                *("--judge", "mock", "-o", f"verdicts.{suffix}"),
            ).peak_mb
            for count in (10_000, 100_000)
        )
    result = f"{large:.0f} MB against {small:.0f} MB: {large / small:.2f}x"
    return report(
        f"Peak memory, 100,000 against 10,000 rows (.{suffix})",
        result,
        "1.3x",
        large <= 1.3 * small,
    )


def paid_twice(count: int = 300, in_flight: int = 16) -> bool:
    with bench("--latency", 0.2) as here:
        rows = write_rows(here.folder / "rows.jsonl", count)
        command = ["caims", "score", rows, "--concurrency", in_flight]
        with here.start(*command) as process:
            while here.stats()["requests"] < count / 2 and process.poll() is None:
                time.sleep(0.01)
            process.kill()
        here.measure(*command)
        twice = here.stats()["requests"] - count
    return report(
        f"Paid twice after kill -9, of {count}",
        str(twice),
        f"{in_flight} in flight",
        twice <= in_flight,
    )


def faults(count: int = 1000) -> bool:
    with bench("--fault-rate", 0.1) as here:
        rows = write_rows(here.folder / "rows.jsonl", count)
        options = ["--concurrency", 16, "--max-unscored", "100%", "--json"]
        scored = here.measure("caims", "score", rows, *options).output.count('"status":"ok"')
        result = (
            f"{scored:,} of {count:,} scored, after {sum(here.stats()['faults'].values())} faults"
        )
    return report(
        "10% of requests get 429, 500, 529 or a dropped line", result, "every row", scored == count
    )


def main() -> bool:
    times = [wall_time(16, 0.2, 40), wall_time(100, 2, 6), wall_time(16, 0.2, 40, slow=6)]
    return all([*times, prompt_cache(), paid_twice(), faults(), memory("jsonl"), memory("csv")])
