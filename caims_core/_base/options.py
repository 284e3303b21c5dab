"""The scoring options: one model, which the settings, every host and every command fill in."""

import json
import os
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field
from pydantic_settings import NoDecode

from caims_core._base.team_rules import Criteria, Files, Policy


def _from_json(value: Any) -> Any:
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        raise ValueError("it is not valid JSON") from None


def _no_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("it should be a number")
    return value


def _path_as_text(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


FROM_JSON, NO_BOOLEAN = BeforeValidator(_from_json), BeforeValidator(_no_boolean)
Scope = Literal["turn", "conversation"]
Effort = Literal["low", "medium", "high"]
Percent = Annotated[float, Field(ge=0, le=100)]


class Options(BaseModel):
    """A field here is a keyword of every host, and its description goes into their docstrings."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    samples: Annotated[int, NO_BOOLEAN] = Field(
        default=1, ge=1, description="How often each judge is asked. Each reply is a reading."
    )
    rubric: Annotated[str, BeforeValidator(_path_as_text)] = Field(
        default="caims-2", description="caims-2, caims-1 or a TOML file."
    )
    weights: Annotated[dict[str, float] | None, NoDecode, FROM_JSON] = Field(
        default=None, description="KPI weights that replace the rubric's. All must sum to 1."
    )
    gate: Annotated[Percent | None, NO_BOOLEAN] = Field(
        default=None, description="A gating KPI under this level of 100 lowers the score; 0 is off."
    )
    criteria: Annotated[Criteria, NoDecode] = Field(
        default=(), description="Sentences that every response must meet."
    )
    policy: Policy = Field(
        default=None, description="Your team's rules, as a text file or as text."
    )
    precedents: Annotated[Files, NoDecode] = Field(
        default=(), description="Files of labelled answers to learn from."
    )
    scope: Scope = Field(
        default="turn", description="Judge the last turn, or the whole conversation."
    )
    check_citations: bool = Field(
        default=False, description="Look up references. A false one caps the score at 35 of 100."
    )
    strict_citations: bool = Field(
        default=False, description="Look them up, and also count one that a search cannot find."
    )
    tone: bool = Field(
        default=False, description="Rate the emotional tone in a second call. It moves no score."
    )
    effort: Effort | None = Field(
        default=None, description="How hard a reasoning judge thinks: low, medium or high."
    )
    max_tokens: Annotated[int | None, NO_BOOLEAN] = Field(
        default=None, ge=1, description="The most tokens in a judge's reply, with its thinking."
    )
    max_cost: Annotated[float | None, NO_BOOLEAN] = Field(
        default=None, ge=0, description="Dollars that one command, host run or Scorer may spend."
    )
    rpm: Annotated[float | None, NO_BOOLEAN] = Field(
        default=None, gt=0, description="The most requests in a minute, retries included."
    )
