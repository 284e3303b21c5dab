"""The audit as an assertion. It calls no model, so it needs no worker."""

import json
import tempfile
from pathlib import Path
from typing import Any

from caims_core._base import InputError, is_call
from caims_evals._common.options import refuse_unknown
from caims_evals._common.requirement import Requirement, share_satisfied
from caims_evals.readers.audited import audits_in

_OPTIONS = ("level", "require", "families")


def grade_trace(output: Any, config: dict[str, Any]) -> dict[str, Any]:
    refuse_unknown(config, _OPTIONS, "the assertion's config")
    needed = Requirement.checked(*map(config.get, _OPTIONS))
    if (
        isinstance(output, list)
        and output
        and all(is_call(c) and "call_id" not in c for c in output)
    ):
        output = [{"role": "assistant", "tool_calls": output}]  # one response's calls
    with tempfile.TemporaryDirectory(prefix="caims-") as folder:
        text = output if isinstance(output, str) else json.dumps(output)
        (file := Path(folder, "output")).write_text(text, "utf-8", "replace")
        found, *others = audits_in(file, config.get("families"), "The output")
    if others:
        raise InputError(f"The output holds {1 + len(others)} traces, and an assertion takes one.")
    return {
        "pass": not needed.unmet(found),
        "score": share_satisfied(found),
        "reason": needed.reason(found),
        "namedScores": {"audit_level": found.level, "audit_indicators": len(found.satisfied)},
        "metadata": found.model_dump(mode="json"),
    }
