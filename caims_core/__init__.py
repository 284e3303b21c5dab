"""Scores LLM interactions on the CAIMS rubric. Every score is a behavioural proxy."""

from typing import TYPE_CHECKING

from caims_core._base.exports import lazy_exports

if TYPE_CHECKING:
    from caims_core._base.citation import Citation
    from caims_core._base.errors import CaimsError, ConfigError, ModelError
    from caims_core._base.interaction import Interaction
    from caims_core._base.messages import Message, ToolCall
    from caims_core._base.settings import Settings
    from caims_core._models.protocol import ChatModel, Reply, Request, Usage
    from caims_core._rubric.rubric import Rubric
    from caims_core._scoring.notices import DISCLAIMER
    from caims_core._scoring.parts import (
        Alert,
        Failure,
        Provenance,
        Reading,
        Spread,
        Tone,
    )
    from caims_core._scoring.results import read_verdicts
    from caims_core._scoring.scorer import Scorer
    from caims_core._scoring.verdict import Verdict
else:
    __getattr__, __dir__ = lazy_exports(
        __name__,
        {
            "_base.citation": "Citation",
            "_base.errors": "CaimsError ConfigError ModelError",
            "_base.interaction": "Interaction",
            "_base.messages": "Message ToolCall",
            "_base.settings": "Settings",
            "_models.protocol": "ChatModel Reply Request Usage",
            "_rubric.rubric": "Rubric",
            "_scoring.notices": "DISCLAIMER",
            "_scoring.parts": "Alert Failure Provenance Reading Spread Tone",
            "_scoring.results": "read_verdicts",
            "_scoring.scorer": "Scorer",
            "_scoring.verdict": "Verdict",
        },
    )

del TYPE_CHECKING, lazy_exports

__all__ = [
    "DISCLAIMER",
    "Alert",
    "CaimsError",
    "ChatModel",
    "Citation",
    "ConfigError",
    "Failure",
    "Interaction",
    "Message",
    "ModelError",
    "Provenance",
    "Reading",
    "Reply",
    "Request",
    "Rubric",
    "Scorer",
    "Settings",
    "Spread",
    "Tone",
    "ToolCall",
    "Usage",
    "Verdict",
    "read_verdicts",
]
