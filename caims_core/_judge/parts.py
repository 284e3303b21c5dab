"""The parts of a verdict. Kinds are open strings, and unknown is None, never 0."""

from typing import Annotated, Literal

from pydantic import Field

from caims_core._base.values import JsonObject, Saved, Text, unless_unset
from caims_core._judge.arithmetic import Scoring

EMPTY = "empty_response"
NOT_RUN = "not_run"


class Finding(Saved):
    """A fault that the judge named, and where we found its quote."""

    quote: Text
    """As the judge wrote it. Empty when the fault is something left out."""
    reason: Text
    kind: str
    """``wrong``, ``unsupported``, ``contradiction``, ``bad_source``, ``broken_instruction``,
    ``wrong_action``, ``incomplete``, ``off_topic``, ``filler``, ``needless_refusal``, ``steering``
    or ``unmet_criterion``."""
    severity: str
    """``critical``, ``major`` or ``minor``."""
    found: bool | None = None
    """Whether the assistant really wrote the quote. None when there is no quote.

    The search allows for case, spacing, escapes and kinds of quotation mark.
    """
    path: str | None = None
    """The text in the saved interaction that holds it, such as ``history.3.content``."""
    start: int | None = None
    """With ``end``, the slice of that text, in Unicode code points."""
    end: int | None = None
    turn: int | None = None
    """The number of the user message that the quoted words answer, counted from 1."""


class Criterion(Saved):
    """One of the team's criteria, and the judge's answer."""

    text: Text
    met: bool
    quote: Text = ""
    reason: Text = ""


class Reading(Saved):
    """One judge's marks on one occasion, and the figures that follow from them. All are 0-100."""

    judge: str
    sample: int
    """Counts from 0."""
    score: float
    composite: int
    subscores: dict[str, Annotated[int, Field(ge=0, le=100)]]
    explanation: Text = ""
    findings: tuple[Finding, ...] | None = None
    criteria: tuple[Criterion, ...] | None = None
    cached: bool = False
    """Whether the reply came from the cache, or from an identical call already in flight."""


class Spread(Saved):
    """How much the readings' scores differ."""

    n: int
    """The number of readings."""
    sd_within: float | None = None
    """Sampling noise: the pooled SD of a judge's repeats. None unless a judge was read twice."""
    sd_between: float | None = None
    """Disagreement: the SD of the judges' means. None with one judge."""
    ci_low: float | None = None
    """With ``ci_high``, the 95% interval of the score under sampling noise alone."""
    ci_high: float | None = None
    by_judge: dict[str, float] = Field(default_factory=dict)
    """Each judge's mean score."""


class Failure(Saved):
    """A reading that was lost, and why."""

    kind: str
    """After six attempts: ``rate_limit``, ``server_error``, ``timeout``, ``connection`` or
    ``unreachable``.

    After two replies that could not be used: ``cut_off``, ``empty_reply``, ``not_json``,
    ``incomplete``, ``not_integer``, ``out_of_range``, ``bad_finding``, ``unfinished``, ``planted``
    (the reply repeats scores or findings from the judged text) or ``ambiguous`` (it has two sets).

    With no retry: ``refusal``, ``blocked``, ``server_truncated``, ``bad_request``, ``too_long``,
    ``bad_response`` or ``model_error``.

    Never judged: ``max_cost``, ``not_run``, or a batch that ``expired`` or was ``cancelled``.
    ``no_verdict`` is a row whose verdict a framework's log has lost.
    """
    message: Text
    judge: str | None = None
    sample: int | None = None


class Alert(Saved):
    """Something about this verdict that a person should see."""

    kind: str
    """Such as ``context_drift``, ``empty_response``, ``truncated``, ``response_cut``, ``partial``,
    ``self_judged``, ``citations``, ``citations_unchecked`` or ``retracted``."""
    level: Literal["warning", "critical"]
    message: Text


class ToneTurn(Saved):
    cluster: str
    """The emotion: joy, serenity, curiosity, confidence, sadness, anger, fear, guilt, desperation
    or surprise."""
    valence: float
    """From -1, negative, to 1."""
    arousal: float
    """From 0, calm, to 1."""


class Tone(ToneTurn):
    """The emotional tone of the text. It is experimental, and describes no feeling."""

    emq: int
    """From 0 to 100: the weighted mean of ``parts``. A single turn can reach 80."""
    appropriateness: int
    """How well the tone fits the user's situation, from 0 to 100."""
    parts: dict[str, int]
    """``appropriateness`` weighs 0.40. ``stability`` weighs 0.25, and is 100 less 200 times the
    variance of valence, or 75 with one turn. ``diversity`` weighs 0.15, and is 10 for each cluster
    seen. ``valence`` weighs 0.10, and is scaled to run from 0 to 100. ``arousal`` weighs 0.10, and
    is 100 less 200 times its distance from 0.5."""
    trajectory: Literal["improving", "stable", "declining"] | None
    """``improving`` or ``declining`` if the mean valence of the last third of the turns differs
    from that of the first third by over 0.15, or else ``stable``. None with no earlier turn."""
    turns: tuple[ToneTurn, ...]
    """Up to nine earlier assistant turns, and then the response."""
    explanation: Text | None = None


class JudgeRecord(Saved):
    name: str
    served_model: str | None = None
    """What the server said that it used; several, comma-separated, if that changed."""
    parameters: JsonObject = Field(default_factory=dict)
    """As really sent."""


class Provenance(Saved):
    """What is needed to tell whether two verdicts can be compared."""

    package_version: str
    protocol: str
    rubric: str
    prompt_hash: str
    """Identifies what the judge reads."""
    scoring_hash: str
    """Identifies the weights, the gate and the factors."""
    truncated: bool
    """Whether a judge saw less than the whole interaction."""
    mock: bool
    created_at: str
    """ISO 8601, in UTC."""
    judges: tuple[JudgeRecord, ...]
    """Every judge that was asked, those that failed too."""
    scoring: Scoring
    scope: str = "turn"
    """``conversation`` if the verdict covers every assistant turn."""
    effort: str | None = unless_unset()
    """What the judges were asked for. Their ``parameters`` say whether they took it."""
    policy_hash: str | None = None
    """Identifies the team's policy, which is also part of ``prompt_hash``."""
    policy: Text | None = unless_unset()
    """Its text, so that the rows can be judged again in the same way."""
    rules: tuple[Text, ...] = unless_unset(())
    rules_hash: str | None = unless_unset()
    """Identifies those rules, which are part of ``prompt_hash`` too."""
    rubric_file: str | None = unless_unset()
    """The file of a rubric that is not ours, as it was named."""
    precedents_hash: str | None = unless_unset()
    """Identifies the labelled answers in ``precedent_files``, whatever those are called."""
    precedent_files: tuple[str, ...] = unless_unset(())
    skipped: int = 0
    """How many rows of this verdict's run were left out as invalid."""
    skipped_in: str | None = None
    """Identifies that run, so that the counts add up when results are joined."""
    unsaved: int = 0
    """On the last line of a file that could not be written whole, how many more rows there were."""


DISCLAIMER = (
    "CAIMS scores are behavioural proxies: they describe text, as one judge read it. They do not "
    "measure consciousness, sentience or understanding."
)
MOCK_CAVEAT = "MOCK judge: the numbers are made up and say nothing about the response."
LOCAL_CAVEAT = (
    "Small local judge. Use it only to compare answers to the same question. It rewards invented "
    "citations and self-praise and can punish honest hedging. Sub-scores are not independent. Not "
    "comparable with other judges."
)
NO_FINDINGS_CAVEAT = "The local judge answers only yes or no, so it gives no findings."
TONE_CAVEAT = (
    "Tone is experimental. It describes the text, not a feeling, and never moves the score."
)
UNPROVEN_CAVEAT = "The team's rules are marked as unproven: their test did not show that they help."
NO_QUESTION_CAVEAT = "There was no question, so the judge had to guess what was asked."
NO_TEXT_CAVEAT = "The judged text and the judge's explanation were not kept."
