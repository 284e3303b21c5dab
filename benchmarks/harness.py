"""What the benchmarks share: a stand-in provider, and a way to measure a whole process tree.

No real model runs, so these benchmarks measure plumbing and say nothing about judging.
"""

import csv
import ctypes
import json
import os
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BIN = Path(sys.executable).parent
JUDGE = "anthropic/claude-sonnet-5"
_SET_CHILD_SUBREAPER = 36


@dataclass(frozen=True)
class Cost:
    cpu: float
    wall: float
    peak_mb: float
    output: str


class Bench:
    """A scratch folder, and an environment in which every client talks to the stand-in."""

    def __init__(self, folder: Path, url: str) -> None:
        self.folder, self.url = folder, url
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("CAIMS_")}
        inherited.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
        self.env = inherited | {
            "PATH": os.pathsep.join([str(BIN), str(ROOT / ".tools/bin"), os.environ["PATH"]]),
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": "stand-in",
            "CAIMS_JUDGES": JUDGE,
            "CAIMS_CACHE_DIR": str(folder / "cache"),
            "XDG_DATA_HOME": str(folder / "data"),
            "DEEPEVAL_TELEMETRY_OPT_OUT": "1",
            "PROMPTFOO_DISABLE_TELEMETRY": "1",
            "PROMPTFOO_DISABLE_UPDATE": "1",
            "PROMPTFOO_CONFIG_DIR": str(folder / "promptfoo"),
            "PROMPTFOO_PYTHON": sys.executable,
            "NODE_OPTIONS": f'--require "{ROOT / "tests/loopback_only.cjs"}"',
        }

    def start(self, *command: object, **env: str) -> subprocess.Popen[bytes]:
        with (self.folder / "output.txt").open("wb") as output:
            return subprocess.Popen(
                [str(part) for part in command],
                cwd=self.folder,
                env=self.env | env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
            )

    def measure(self, *command: object, **env: str) -> Cost:
        """Run a command. Its CPU includes processes that outlive their parent, like our worker."""
        ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1)  # Linux: orphans become our children
        began = time.monotonic()
        process = self.start(*command, **env)
        _, status, used = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        wall, cpu = time.monotonic() - began, used.ru_utime + used.ru_stime
        for orphan in self._orphans():
            with suppress(ChildProcessError):
                late = os.wait4(orphan, 0)[2]
                cpu += late.ru_utime + late.ru_stime
        output = (self.folder / "output.txt").read_text("utf-8", "replace")
        if process.returncode:
            sys.exit(f"{command} ended with {process.returncode}:\n{output[-3000:]}")
        return Cost(cpu, wall, used.ru_maxrss / 1024, output)

    def _orphans(self) -> Iterator[int]:
        for stat in Path("/proc").glob("[0-9]*/stat"):
            with suppress(OSError):
                parent = int(stat.read_bytes().rpartition(b")")[2].split()[1])
                is_standin = b"standin" in (stat.parent / "cmdline").read_bytes()
                if parent == os.getpid() and not is_standin:
                    yield int(stat.parent.name)

    def stats(self) -> dict[str, int]:
        with urllib.request.urlopen(f"{self.url}/stats") as reply:
            return json.load(reply)


@contextmanager
def bench(*options: object, log: str | None = None) -> Iterator[Bench]:
    """Start a stand-in with these options, in its own process so that its CPU is not counted."""
    with tempfile.TemporaryDirectory() as folder:
        command = [
            sys.executable,
            ROOT / "benchmarks/peer_standin.py",
            "--lifetime",
            3600,
            *options,
        ]
        command += ["--log", Path(folder, log)] if log else []
        with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as server:
            try:
                yield Bench(Path(folder), server.stdout.readline().strip())
            finally:
                server.terminate()


def write_rows(path: Path, count: int, script: dict[int, str] | None = None) -> str:
    """Write distinct pairs of about 230 characters, as JSON Lines or CSV."""
    rows = (
        {
            "id": f"row-{i}",
            "question": f"A train covers {i + 60} km in an hour. How far does it go in three?",
            "response": f"It goes {3 * (i + 60)} km, because distance is speed times time, if it "
            f"keeps the same speed and makes no stop on the way.{(script or {}).get(i, '')}",
        }
        for i in range(count)
    )
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            table = csv.DictWriter(file, ["id", "question", "response"])
            table.writeheader()
            table.writerows(rows)
        else:
            file.writelines(json.dumps(row) + "\n" for row in rows)
    return path.name


def report(measure: str, result: str, target: str, met: bool) -> bool:
    print(f"| {measure} | {result} | {target} | {'met' if met else 'MISSED'} |", flush=True)
    return met
