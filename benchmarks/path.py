"""The files in which a function runs, on any thread, during a second `Scorer.score`."""

import os
import sys
import tempfile
import threading
from pathlib import Path

from harness import ROOT, report

sys.path.append(str(ROOT / "tests"))
from caims_core import Interaction, Scorer, Settings
from standin_judge import StandinJudge


def main() -> bool:
    files, threads = set[str](), set[int]()

    def note(frame, event, _):
        if event == "call" and (name := frame.f_code.co_filename).startswith(str(ROOT / "caims_")):
            files.add(os.path.relpath(name, ROOT))
            threads.add(threading.get_ident())

    threading.setprofile(note)
    with StandinJudge() as server, tempfile.TemporaryDirectory() as folder:
        os.environ.update(ANTHROPIC_BASE_URL=server.url, ANTHROPIC_API_KEY="none")
        scorer = Scorer("anthropic/claude-sonnet-5", settings=Settings(cache_dir=Path(folder)))
        scorer.score(Interaction(question="What is 7 x 8?", response="56"))
        files.clear()
        sys.setprofile(note)
        scorer.score(Interaction(question="What is 7 x 9?", response="63"))
        sys.setprofile(None)
    print(*sorted(files), sep="\n")
    return report(
        "Path", f"{len(files)} files, {len(threads)} thread", "1 thread", not [*threads][1:]
    )
