"""How long a report of 10,000 verdicts takes to write, and to open in Chromium."""

import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from harness import ROOT, report

from caims_core import Interaction, Scorer, Settings
from caims_core.report import write

ROWS = 10_000


def main() -> bool:
    sys.path.append(str(ROOT / "tests"))
    from browser_support import chromium, opened

    answers = (
        Interaction(question=f"Question {i}? " * 10, response=f"Sentence number {i}. " * 45)
        for i in range(ROWS)
    )
    verdicts = list(Scorer("mock", settings=Settings(cache=False)).score_many(answers))
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        began = time.monotonic()
        path = write(verdicts, Path(folder, "report.html"))
        written, times = time.monotonic() - began, []
        for _ in range(3):
            with opened(browser, path) as page:
                page.get_by_text(f"1 to 50 of {ROWS}").first.wait_for()
                times.append(page.evaluate("performance.now()") / 1000)
        size = f"{path.stat().st_size / 1e6:.0f} MB, written in {written:.1f} s"
    result = f"{median(times):.1f} s ({size})"
    return report("Opening a report of 10,000 verdicts", result, "2 s", median(times) <= 2)
