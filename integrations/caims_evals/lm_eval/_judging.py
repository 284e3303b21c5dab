"""Judges a task's answers, and says what lm-eval's table cannot."""

import json
import logging
import tempfile
from pathlib import Path
from typing import Any

from tqdm import tqdm

from caims_core import DISCLAIMER, ConfigError, Interaction, Verdict
from caims_core._engine.run import Run
from caims_core._scoring.summary import Summary

logger = logging.getLogger("lm_eval.caims")


class _Evaluation:
    """lm-eval builds all of a run's tasks before it judges any, so a later task is a new run's."""

    current, has_begun = object(), False


def host_run() -> object:
    if _Evaluation.has_begun:
        _Evaluation.current, _Evaluation.has_begun = object(), False
    return _Evaluation.current


def judge_all(
    run: Run, interactions: list[Interaction], task: str, metadata: dict[str, Any]
) -> list[Verdict]:
    _Evaluation.has_begun, verdicts, summary = True, [], Summary()
    try:
        for verdict in tqdm(run.score_many(interactions), "Judging", total=len(interactions)):
            verdicts.append(verdict)
            summary.add(verdict)
    except ConfigError as error:
        raise ConfigError(f"{error} {_save_answers(interactions)}") from None
    counts = {"rows": summary.rows, "scored": summary.scored, "truncated": summary.truncated}
    metadata["caims_provenance"] |= counts | {"caveats": list(summary.caveats)}
    notes = [
        f"{task}: {summary.scored} of {summary.rows} scored, {summary.truncated} cut for length.",
        *(
            f"{n} with {kind} ({summary.failure_examples[kind]})"
            for kind, n in summary.failures.items()
        ),
        *summary.caveats,
        DISCLAIMER,
    ]
    logger.warning(" ".join(notes))
    return verdicts


def _save_answers(interactions: list[Interaction]) -> str:
    """lm-eval saves nothing from a run that fails, and the answers have been paid for."""
    try:
        with tempfile.NamedTemporaryFile(
            "w", encoding="utf-8", dir=".", prefix="caims-answers-", suffix=".jsonl", delete=False
        ) as file:
            for interaction in interactions:
                row = interaction.model_dump(mode="json", exclude_defaults=True)
                print(json.dumps(row), file=file)
    except OSError as error:
        return f"The answers could not be saved: {error.strerror}."
    return f"The answers are saved. To finish: caims score {Path(file.name).name}"
