"""Results without users' text, or the judge's quotes of it."""

from typing import Any

from pydantic import BaseModel

from caims_core._base.analysis import Analysis
from caims_core._scoring.notices import NO_TEXT_CAVEAT
from caims_core._scoring.redaction import without_text
from caims_core._scoring.verdict import Verdict

_TEXT_FIELDS: dict[str, dict[str, str | None]] = {
    "Cell": {"reason": None, "explanation": None},
    "Move": {"question": "", "explanation": None},
    "Debate": {"topic": ""},
    "Turn": {"text": ""},
    "CitedCall": {"arguments": ""},
}


def redacted(result: Analysis) -> Analysis:
    bare: Analysis = _stripped(result)
    changes: dict[str, Any] = {"caveats": (*result.caveats, NO_TEXT_CAVEAT)}
    if getattr(result, "failure", None):
        changes["failure"] = "the details were left out with the text."
    return bare.model_copy(update=changes)


def _stripped(value: Any) -> Any:
    if isinstance(value, Verdict):
        return without_text(value)
    if isinstance(value, tuple):
        return tuple(map(_stripped, value))
    if isinstance(value, dict):
        return {k: None if k == "unusable_example" else _stripped(v) for k, v in value.items()}
    if isinstance(value, BaseModel):
        fields = {name: _stripped(inner) for name, inner in value}
        return value.model_copy(update=fields | _TEXT_FIELDS.get(type(value).__name__, {}))
    return value
