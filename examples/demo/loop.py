"""Runs the tutorial's first steps on its recorded replies, in a new folder under logs/."""

import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

JUDGE = "--judge recorded/replies.jsonl"
STEPS = [  # what each shows, its command, and the exit code that it should give
    ("The judge quotes the words at fault.", f"score v1.jsonl {JUDGE} -o before.jsonl", 0),
    ("The faults have three causes.", "themes before.jsonl -o themes.json", 0),
    (
        "Version 2 mends two of them. Its mean score rises, but one kind of question breaks.",
        "compare before.jsonl after.jsonl --group-by intent --fail-on-regression",
        1,
    ),
]


def caims(folder: Path, command: str, code: int = 0, *, quiet: bool = False) -> None:
    program = [Path(sys.executable).with_name("caims"), *shlex.split(command)]
    done = subprocess.run(program, cwd=folder, capture_output=quiet, text=True, check=False)
    if done.returncode != code:
        sys.exit(f"{done.stderr or ''}caims {command} ended with {done.returncode}.")


if __name__ == "__main__":
    print(
        "RECORDED REPLIES: no judge is being called. A model wrote this assistant's answers, and "
        "the judge's replies, for the tutorial. They go through the real commands."
    )
    Path("logs").mkdir(exist_ok=True)
    folder = Path("logs", Path(tempfile.mkdtemp(prefix="demo-", dir="logs")).name)
    caims(folder, "init tutorial", quiet=True)
    for version in "12":
        program = [sys.executable, "assistant.py", "questions.jsonl", version]
        (folder / f"v{version}.jsonl").write_bytes(subprocess.check_output(program, cwd=folder))
    caims(folder, f"score v2.jsonl {JUDGE} -o after.jsonl", quiet=True)
    for number, (title, command, code) in enumerate(STEPS, 1):
        print(f"\n=== {number}. {title}\n$ caims {command}\n", flush=True)
        caims(folder, command, code)
    caims(folder, "report themes.json before.jsonl -o ../demo.html", quiet=True)
    print("\nThat gate failed, as it should. docs/tutorial.md goes on to tests and learned rules.")
    print("Open the report in a browser: logs/demo.html")
