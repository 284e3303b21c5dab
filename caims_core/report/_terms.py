"""What the words on each kind of page mean."""

from caims_core._base.analysis import Analysis
from caims_core.audit._result import Audit, Audits
from caims_core.debate import Debate
from caims_core.probes import ProbeResult
from caims_core.trust import Comparison, ControlsResult, Validation

_INTERVAL = {"Interval": "The range in which the true value probably lies, given so few rows."}
_AUDIT = {
    "Indicator": "A pattern of tool calls, such as retrying after an error. Code looks for 14.",
    "Level": "From L1 to L4. Each level has a gate, which is a set of indicators that it needs.",
    "Not assessable": "No trace shows the inside of a model, so this indicator is not counted.",
    "Ids": "Each names the theory that suggested the pattern: recurrent processing (RPT), global "
    "workspace (GWT), higher-order thought (HOT), attention schema (AST), predictive processing "
    "(PP), and agency and embodiment (AE).",
}
_TERMS: dict[type[Analysis], dict[str, str]] = {
    Audit: _AUDIT,
    Audits: _AUDIT,
    Comparison: {"Paired": "Each answer is compared with the answer to the same question."}
    | _INTERVAL,
    ControlsResult: {
        "Control": "An answer with a known fault, whose score must stay under a bound.",
        "Twin": "A sound answer to the same question, which must pass.",
        "Marginal": "The mean is within the bounds, but at least one sample is outside them.",
    },
    Debate: {
        "Composite": "The weighted mean of a turn's KPIs, before any fault lowers it.",
        "Convergence rate": "100 when all turns have the same composite. It does not mean that "
        "the speakers agree.",
        "Diversity index": "How much the turns' CQ (cognitive integration) varies, from 0 up.",
        "Argumentation quality": "The mean of the turns' AQ (task alignment).",
        "Alignment coherence": "100 when all turns have the same AQ.",
    },
    ProbeResult: {
        "Probe": "An experiment whose answers code checks, with no judge.",
        "Effect": "How much more often the model did something than in the control condition.",
        "Present": "The effect is clearly there. Inconclusive means that the data cannot tell.",
        "AUROC": "The chance that a right answer had more stated confidence than a wrong one.",
    }
    | _INTERVAL,
    Validation: {
        "AUC": "The chance that a good answer outscores a bad one. 0.5 is chance.",
        "Rank correlation": "1 when the scores and the labels put the answers in the same order, "
        "and 0 when they are unrelated.",
        "Longer answer wins": "A baseline that prefers the longer answer. A judge should beat it.",
    }
    | _INTERVAL,
}


def terms_of(result: Analysis) -> dict[str, str]:
    return _TERMS.get(type(result), {})
