"""Results with their numbers and none of the user's text.

What is kept is listed, so a new field holds no text until it is named here, and a field that this
version does not know is dropped.
"""

from collections.abc import Collection
from typing import Any, TypeVar, get_args

from pydantic import BaseModel

from caims_core._base.interaction import Interaction
from caims_core._base.page import Analysis
from caims_core._base.values import look_up
from caims_core._judge.parts import NO_TEXT_CAVEAT, Alert, Failure
from caims_core._judge.verdict import Verdict

R = TypeVar("R", Verdict, Analysis)
_ALWAYS_KEPT = {"kind", "id", "name", "status", "judge", "created_at", "caveats", "disclaimer"}
_WORDS_KEPT = {  # ids, names, hashes and our own sentences, by the classes that hold them
    "Verdict Alert": "band limited_by evidence_level level",
    "Finding": "severity path",
    "Tone ToneTurn": "cluster trajectory",
    "Provenance Basis": "package_version protocol rubric prompt_hash scoring_hash judges "
    "scope effort precedents_hash precedent_files policy_hash rules_hash skipped_in",
    "JudgeRecord KpiScoring": "served_model parameters label subscore_labels",
    "ControlsResult SuiteRecord Cell": "on hash outcome twin_of",
    "Agreement Figure Difference Validation": "reason label method reading statistic "
    "failure_rate_reason threshold_reason",
    "LabelProblems PrecedentEffect Disagreement": "unknown conflicting tied other_response mended "
    "spoilt label",
    "Standing Pairing": "ahead_of base new new_failures only_in_base only_in_new unscored "
    "worse better",
    "Change Learning": "what mended spoilt conclusion learned_from",
    "Theme Themes ThemeGroup": "rows trend group_by value",
    "Slice": "field value",
    "FoundSlice": "field",
    "Debate Turn": "debate_format speaker move model",
    "ProbeResult Experiment": "model caveat interpretation",
    "Scorecard ScorecardRow": "tier source evidence",
    "Audit Audits CitedCall": "source level_name warnings errors family failed_by",
    "Indicator Evidence RunGate": "meaning summary lacks",
}
_KEPT = {owner: set(names.split()) for key, names in _WORDS_KEPT.items() for owner in key.split()}
_MESSAGES_KEPT = (  # other messages can quote the judge's reply or the server's echo of the request
    "timeout max_cost expired cut_off empty_reply incomplete planted not_run empty_response "
    "context_drift partial truncated server_truncated response_cut self_judged citations "
    "citations_unchecked retracted cancelled"
).split()
_LEFT_OUT = "The details were left out with the text."


def without_text(result: R, *, metadata: Collection[str] = ()) -> R:
    """``metadata`` names the fields of a verdict's metadata that stay."""
    bare: R = _stripped(result)
    changes: dict[str, Any] = {"caveats": tuple(dict.fromkeys([*bare.caveats, NO_TEXT_CAVEAT]))}
    if isinstance(result, Verdict):
        changes["interaction"] = result.interaction and _outline(result.interaction, metadata)
    elif getattr(result, "failure", None):
        changes["failure"] = _LEFT_OUT
    return bare.model_copy(update=changes)


def _outline(whole: Interaction, fields: Collection[str]) -> Interaction | None:
    values = {field: look_up(whole.metadata, field) for field in fields}
    kept = {field: value for field, value in values.items() if value is not None}
    if not (kept or whole.conversation_id or whole.turn is not None):
        return None
    place = whole.model_dump(include={"id", "conversation_id", "turn"})
    return Interaction(question="", response="", metadata=kept, **place)


def _stripped(value: Any, blank: str | None = None) -> Any:
    if isinstance(value, BaseModel):
        return _outline(value, ()) if isinstance(value, Interaction) else _stripped_model(value)
    if isinstance(value, dict):
        return {k: v if k in _ALWAYS_KEPT else _stripped(v) for k, v in value.items()}
    if isinstance(value, tuple | list):
        return type(value)(_stripped(item) for item in value if not isinstance(item, str))
    return blank if isinstance(value, str) else value


def _stripped_model(model: BaseModel) -> BaseModel:
    kind, fields = type(model), {}
    for name, field in kind.model_fields.items():
        value = getattr(model, name)
        first = next(iter(value), None) if isinstance(value, tuple) else value
        is_kept = name in _ALWAYS_KEPT or name in _KEPT.get(kind.__name__, ())
        is_kept &= (kind.__name__, name) != ("Theme", "name")  # a model wrote it from the text
        if not is_kept or isinstance(first, BaseModel):
            value = _stripped(value, None if type(None) in get_args(field.annotation) else "")
        fields[name] = value
    if isinstance(model, Alert | Failure):
        fields["message"] = model.message if model.kind in _MESSAGES_KEPT else _LEFT_OUT
    return kind.model_construct(**fields)
