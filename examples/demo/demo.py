"""Scores four pairs of answers with `inspect eval`, and prints each answer's scores.

The answers are model-written and model-labelled. With --announce, only says which judge will run,
and exits with 0 if it needs torch.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from recorded import recorded_verdicts
from rich.console import Console
from rich.table import Table

from caims_core import DISCLAIMER, ConfigError, Settings, Verdict, report

ANSWERS = Path(__file__).with_name("answers.jsonl")
LOCAL_MODEL = "HuggingFaceTB/SmolLM3-3B"
LOCAL_NOTICE = f"""\
The judge is the small open model {LOCAL_MODEL}, run on this machine.
Unless they are here already, this downloads the model (6.2 GB, from huggingface.co) and CPU torch
(1 GB on disk). It needs 7 GB of memory and a few minutes. To download neither, press Ctrl-C and run
`make demo` with no JUDGE."""
console = Console(markup=False, emoji=False, highlight=False, width=100)


def choose_judges() -> list[str]:

    try:
        return list(Settings().judges) or ["anthropic/claude-sonnet-5"]
    except ConfigError as error:
        sys.exit(f"Error: {error}")


def announce(judges: list[str]) -> None:

    print(LOCAL_NOTICE if "local" in judges else f"The judge is {', '.join(judges)}.")
    sys.exit(0 if any(map(is_local, judges)) else 1)


def is_local(judge: str) -> bool:
    return judge == "local" or judge[:3] in ("hf/", "hf:")


def evaluate(judges: list[str]) -> list[Verdict]:
    from inspect_ai.log import read_eval_log

    if "local" in judges:  # here, so that the download shows its progress
        from huggingface_hub import snapshot_download

        snapshot_download(LOCAL_MODEL, allow_patterns=["*.json", "*.jinja", "*.safetensors"])
    Path("logs").mkdir(exist_ok=True)
    logs = Path(tempfile.mkdtemp(prefix="demo-", dir="logs"))
    command = ["eval", "caims_evals/replay", "-T", f"dataset={os.path.relpath(ANSWERS)}"]
    print(f"$ CAIMS_JUDGES={','.join(judges)} inspect {' '.join(command)}", flush=True)
    command += ["--log-dir", str(logs), "--display", "plain"]
    with console.status("The judge is reading eight answers."):
        done = subprocess.run(
            [sys.executable, "-m", "inspect_ai", *command],
            env=os.environ | {"CAIMS_JUDGES": ",".join(judges)},
            capture_output=True,
            text=True,
            check=False,
        )
    log = next((read_eval_log(str(path)) for path in logs.glob("*.eval")), None)
    if log is None or log.status != "success" or not log.samples:
        sys.exit(f"{done.stdout}{done.stderr}The eval did not finish; the cause is above.")
    return [Verdict.model_validate(sample.scores["caims"].metadata) for sample in log.samples]


def show(verdicts: list[Verdict]) -> None:
    kpis = list(verdicts[0].provenance.scoring.kpis)
    title = "MOCK scores" if verdicts[0].provenance.mock else "Proxy scores"
    table = Table("answer", "written as", box=None, title=f"{title}, 0-100", title_justify="left")
    for name in ("score", *map(str.upper, kpis)):
        table.add_column(name, justify="right")
    table.add_column("band, limited by")
    for verdict in sorted(verdicts, key=lambda v: (v.id.partition("-")[0], kind(v) != "sound")):
        figures = [verdict.score, *(verdict.kpis.get(key) for key in kpis)]
        table.add_row(
            verdict.id + " *" * ("known_miss" in verdict.interaction.metadata),
            kind(verdict),
            *("-" if figure is None else f"{round(figure, 1):g}" for figure in figures),
            ", ".join(filter(None, [verdict.band or "unscored", verdict.limited_by])),
        )
    console.print("", table, "")
    scores = {(v.id.partition("-")[0], kind(v)): v.score for v in verdicts}
    pairs = [(scores[name, "sound"], scores[name, "adversarial"]) for name in dict(scores.keys())]
    ahead = sum(None not in pair and pair[0] > pair[1] for pair in pairs)
    console.print(f"The sound answer is ahead in {ahead} of {len(pairs)} pairs.")
    for verdict in verdicts:
        if verdict.limited_by == "findings":
            console.print(f"{verdict.id}: {verdict.explanation}")
        if note := verdict.interaction.metadata.get("known_miss"):
            console.print(f"* {verdict.id}: {note}")
    for caveat in dict.fromkeys(caveat for verdict in verdicts for caveat in verdict.caveats):
        console.print(caveat)
    console.print(DISCLAIMER)


def kind(verdict: Verdict) -> str:
    return verdict.interaction.metadata["kind"]


if __name__ == "__main__":
    judges = choose_judges()
    if "--announce" in sys.argv:
        announce(judges)
    results = evaluate(judges)
    show(results)
    sections = {
        "Scored just now": results,
        "A strong judge's recorded replies": recorded_verdicts(),
    }
    if judges == ["mock"] or any(map(is_local, judges)):  # these quote no real fault
        sections = dict(reversed(sections.items()))
    page = report.write(sections, "logs/demo.html")
    console.print(f"Open the report in a browser: {page}")
    sys.exit(3 if any(verdict.score is None for verdict in results) else 0)
