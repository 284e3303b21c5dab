"""Marks a verdict in which a model judged its own answer."""

import re

from caims_core._scoring.parts import Alert
from caims_core._scoring.verdict import Verdict

_SNAPSHOT = re.compile(r"(-\d{8}|-\d{4}-\d\d-\d\d|@\w+|:latest)$")
_PROVIDER = re.compile(r"^.*/|^(openai|anthropic|ollama|azure):((chat|messages|responses):)?")


def flag_self_judging(verdict: Verdict, subject: object) -> Verdict:
    """Add an alert and a caveat if ``subject``, the model that answered, is among the judges."""
    if not (subject and isinstance(subject, str)):
        return verdict
    for judge in verdict.provenance.judges:
        if _bare(subject) in {_bare(judge.name), _bare(judge.served_model or "")}:
            message = f"{judge.name} judged its own answer, and models favour their own text."
            alert = Alert(kind="self_judged", level="warning", message=message)
            changes = {"alerts": (*verdict.alerts, alert), "caveats": (*verdict.caveats, message)}
            return verdict.model_copy(update=changes)
    return verdict


def _bare(name: str) -> str:
    """Drop the provider and the snapshot: one model goes by many names."""
    return _SNAPSHOT.sub("", _PROVIDER.sub("", name.lower()))
