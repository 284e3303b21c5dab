"""EmQ: the emotional tone of the text, from a judge's ratings. It never moves the score."""

from collections.abc import Sequence
from fractions import Fraction
from statistics import mean, pvariance

from caims_core._rubric.arithmetic import half_up
from caims_core._scoring.parts import Tone, ToneTurn

_WEIGHTS = {"appropriateness": 40, "stability": 25, "diversity": 15, "valence": 10, "arousal": 10}
_SHIFT = Fraction(15, 100)


def tone_of(
    ratings: Sequence[tuple[str, int, int]], appropriateness: int, explanation: str
) -> Tone:
    """``ratings`` has each turn's cluster, valence and arousal from 0 to 100, oldest first."""
    valences = [Fraction(valence - 50, 50) for _, valence, _ in ratings]
    _, valence, arousal = ratings[-1]
    parts = {
        "appropriateness": appropriateness,
        "stability": max(half_up(100 - 200 * pvariance(valences)), 0) if valences[1:] else 75,
        "diversity": 10 * len({cluster for cluster, _, _ in ratings}),
        "valence": valence,
        "arousal": 100 - 2 * abs(arousal - 50),
    }
    third = max(len(valences) // 3, 1)
    shift = mean(valences[-third:]) - mean(valences[:third])
    trend = "improving" if shift > _SHIFT else "declining" if shift < -_SHIFT else "stable"
    turns = [ToneTurn(cluster=c, valence=(v - 50) / 50, arousal=a / 100) for c, v, a in ratings]
    return Tone(
        emq=half_up(Fraction(sum(parts[name] * weight for name, weight in _WEIGHTS.items()), 100)),
        appropriateness=appropriateness,
        parts=parts,
        trajectory=trend if valences[1:] else None,
        turns=tuple(turns),
        explanation=explanation,
        **turns[-1].model_dump(),
    )
