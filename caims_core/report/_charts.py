"""Charts, drawn to SVG by Vega-Lite. Colours are the page's variables, and none is the only cue."""

import json
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from itertools import takewhile
from math import cos, pi, sin
from operator import eq
from typing import Any, NamedTuple

from caims_core._base.words import clipped, one_line
from caims_core._judge.figures import DRIFT
from caims_core._judge.verdict import Verdict

Spec = dict[str, Any]
_INK, _SOFT, _RULE, _MAIN, _BAD = (
    f"var(--{name})" for name in ("ink", "soft", "rule", "main", "bad")
)
_COLOURS = [_MAIN, "var(--good)", "var(--warning)", _BAD, _SOFT]
_WIDTH = 300
_CONFIG = {
    "background": None,
    "view": {"stroke": None},
    "font": "sans-serif",
    "axis": {
        **dict.fromkeys(["labelColor", "titleColor"], _SOFT),
        **dict.fromkeys(["domainColor", "gridColor", "tickColor"], _RULE),
        **dict.fromkeys(["labelFontSize", "titleFontSize"], 12),
        "titleFontWeight": "normal",
        "labelLimit": 200,
    },
    "legend": {"labelColor": _SOFT, "labelFontSize": 12, "orient": "bottom", "title": None},
    "mark": {"color": _MAIN},
    "text": {"color": _INK, "fontSize": 12},
    "aria": False,
}


@dataclass(frozen=True)
class Chart:
    title: str
    svg: str | None
    described: str
    """Its figures in words, for a screen reader."""


class Range(NamedTuple):
    label: str
    value: float
    low: float | None = None
    high: float | None = None


def _drawn(title: str, described: str, height: int, *layers: Spec, width: int = _WIDTH) -> Chart:
    spec = {"width": width, "height": height, "layer": layers, "config": _CONFIG}
    return Chart(title, svg_of(spec), described)


def _layer(rows: Sequence[Mapping[str, Any]], mark: Spec, **encoding: Any) -> Spec:
    return {"data": {"values": list(rows)}, "mark": mark, "encoding": encoding}


def _amount(
    field: str, title: str | None, domain: Sequence[float] | None = None, **axis: Any
) -> Spec:
    scale = {"domain": list(domain), "nice": False} if domain else {}
    return {
        "field": field,
        "type": "quantitative",
        "title": title,
        "scale": scale,
        "axis": {"tickCount": 5} | axis,
    }


def _whole_ticks(low: int, high: int) -> list[int]:
    steps = (size * 10**power for power in range(12) for size in (1, 2, 5))
    step = next(one for one in steps if (high - low) / one <= 5)
    return [tick for tick in range(low - low % step, high + 1, step) if tick >= low]


def histogram(counts: Sequence[int]) -> Chart:
    step = 100 // len(counts)
    rows = [
        {"from": i * step, "to": (i + 1) * step, "n": n, "none": 0} for i, n in enumerate(counts)
    ]
    bars = _layer(
        rows,
        {"type": "rect", "stroke": "var(--paper)"},
        x=_amount("from", "Proxy score", (0, 100), grid=False),
        x2={"field": "to"},
        y=_amount("n", "Rows", values=_whole_ticks(0, max(counts)), format=",d"),
        y2={"field": "none"},
    )
    described = ", ".join(
        f"{row['n']} from {row['from']} to {row['to']}" for row in rows if row["n"]
    )
    return _drawn("Distribution", described, 190, bars)


def radar(values: Mapping[str, float]) -> Chart:
    def corners(radii: Sequence[float], ring: int = 0) -> list[Spec]:
        angles = [2 * pi * i / len(radii) for i in range(len(radii))]
        points = zip(radii, angles, values, strict=True)
        return [
            {"x": r * sin(a), "y": r * cos(a), "a": a, "ring": ring, "text": f"{k} {values[k]:.0f}"}
            for r, a, k in points
        ]

    place = {
        "x": _amount("x", None, (-175, 175)) | {"axis": None},
        "y": _amount("y", None, (-125, 130)) | {"axis": None},
    }
    line, order = {"type": "line", "interpolate": "linear-closed"}, {"order": {"field": "a"}}
    rings = [point for ring in (25, 50, 75, 100) for point in corners([ring] * len(values), ring)]
    own = corners(list(values.values()))
    return _drawn(
        "Profile, from 0 at the centre to 100",
        ", ".join(point["text"] for point in own),
        230,
        _layer(
            rings,
            line | {"color": _RULE, "strokeWidth": 1},
            detail={"field": "ring"},
            **place,
            **order,
        ),
        _layer(own, line | {"fill": _MAIN, "fillOpacity": 0.2, "stroke": _MAIN}, **place, **order),
        _layer(corners([122] * len(values)), {"type": "text"}, text={"field": "text"}, **place),
        width=316,
    )


def ranges(
    title: str,
    rows: Sequence[Range],
    axis: str,
    domain: Sequence[float] | None,
    mark: float | None = None,
) -> Chart:
    """Estimates with their intervals. ``mark`` draws a dashed line, as for chance or no change."""
    data = [
        row._asdict() | {"label": f"{_shortened(row.label, rows)}{chr(0x200B) * i}"}
        for i, row in enumerate(rows)
    ]
    y = {
        "field": "label",
        "type": "nominal",
        "sort": None,
        "title": None,
        "axis": {"ticks": False, "domain": False, "labelPadding": 8},
    }
    x, known = _amount("value", axis, domain), [row for row in data if row["low"] is not None]
    layers = [
        _layer(data, {"type": "point", "filled": True, "size": 70, "opacity": 1}, x=x, y=y),
        _layer(
            known,
            {"type": "rule", "strokeWidth": 2, "color": _MAIN},
            x=x | {"field": "low"},
            x2={"field": "high"},
            y=y,
        ),
    ]
    if mark is not None:
        layers.append(
            _layer([{"value": mark}], {"type": "rule", "strokeDash": [4, 3], "color": _SOFT}, x=x)
        )
    described = ", ".join(f"{row.label} {row.value:.3g}" for row in rows)
    return _drawn(title, described, 26 * len(rows), *layers, width=240)


def _shortened(label: str, rows: Sequence[Range]) -> str:
    """Two paths can differ anywhere, so this keeps the place where it first differs from all."""
    others = (row.label for row in rows if row.label != label)
    alike = max((len(list(takewhile(bool, map(eq, label, other)))) for other in others), default=0)
    start = max(min(alike - 8, len(label) - 24), 0)
    return one_line(
        "\u2026" * bool(start) + label[start:][:24] + "\u2026" * (len(label) > start + 24)
    )


def turn_point(turn: int, verdict: Verdict) -> Spec:
    drift = any(alert.kind == DRIFT for alert in verdict.alerts)
    return {"turn": turn, "score": verdict.score, "cfi": verdict.kpis.get("cfi"), "drift": drift}


def over_time(title: str, lines: Mapping[str, Mapping[int, float]], *, hourly: bool) -> Chart:
    """Each line holds figures from 0 to 100, by Unix milliseconds."""
    rows = [{"line": k, "at": at, "value": v} for k, own in lines.items() for at, v in own.items()]
    times = sorted({at for own in lines.values() for at in own})
    axis: Spec = {"format": "%H:%M" if hourly else "%b %d", "grid": False}
    axis |= {"values": times[:: len(times) // 5 + 1], "labelOverlap": True}
    scale = {"type": "utc", "padding": 16}
    form = "%Y-%m-%d" if hourly else "%Y"
    ends = (datetime.fromtimestamp(at / 1000, UTC).strftime(form) for at in times[:1] + times[-1:])
    period = f"{' to '.join(dict.fromkeys(ends))}, in UTC"
    x = {"field": "at", "type": "temporal", "title": period, "scale": scale, "axis": axis}
    by_line: Spec = {"field": "line", "type": "nominal"}
    by_line |= {} if len(lines) > 1 else {"legend": None}
    return _drawn(
        title,
        ", ".join(f"{name} last at {own[max(own)]:.0f}" for name, own in lines.items() if own),
        170,
        _layer(
            rows,
            {"type": "line", "point": {"size": 55}},
            x=x,
            y=_amount("value", None, (0, 100)),
            color=by_line | {"scale": {"domain": list(lines), "range": _COLOURS}},
            shape=by_line | {"scale": {"domain": list(lines)}},
        ),
    )


def timeline(title: str, turns: Sequence[Spec]) -> Chart:
    """Takes what `turn_point` gives. An unscored turn is a gap."""
    ends = turns[0]["turn"], turns[-1]["turn"]
    span = (ends[0] - 0.3, ends[1] + 0.3)
    x, y = (
        _amount("turn", "Turn", span, values=_whole_ticks(*ends), format="d", grid=False),
        _amount("score", None, (0, 100)),
    )
    alerts = [turn for turn in turns if turn["drift"]]
    drifts = ", ".join(str(turn["turn"]) for turn in alerts)
    return _drawn(
        title + f" (drift at turn {clipped(drifts, 30)})" * bool(alerts),
        ", ".join(f"turn {turn['turn']}: {turn['score']}" for turn in turns[:50]),
        110,
        _layer(
            turns,
            {"type": "line", "strokeDash": [4, 3], "color": _SOFT},
            x=x,
            y=y | {"field": "cfi"},
        ),
        _layer(turns, {"type": "line", "point": {"color": _MAIN}}, x=x, y=y),
        _layer(
            alerts,
            {
                "type": "point",
                "shape": "triangle",
                "filled": True,
                "size": 170,
                "color": _BAD,
                "opacity": 1,
            },
            x=x,
            y=y | {"field": "cfi"},
        ),
    )


def reliability(bins: Sequence[Spec]) -> Chart:
    used = [one | {"text": f"n={one['n']}"} for one in bins if one["n"]]
    place = {
        "x": _amount("confidence", "Stated confidence", (0, 1), format="%"),
        "y": _amount("accuracy", "Share right", (0, 1), format="%"),
    }
    ideal = [{"confidence": end, "accuracy": end} for end in (0, 1)]
    return _drawn(
        "Reliability: the dashed line is perfect calibration",
        ", ".join(f"{one['confidence']:.0%} sure and {one['accuracy']:.0%} right" for one in used),
        220,
        _layer(ideal, {"type": "line", "strokeDash": [4, 3], "color": _SOFT}, **place),
        _layer(used, {"type": "line", "point": {"size": 70, "color": _MAIN}}, **place),
        _layer(used, {"type": "text", "dy": -13}, text={"field": "text"}, **place),
        width=260,
    )


_PROGRAM = (
    "import sys, resource, vl_convert; resource.setrlimit(resource.RLIMIT_CORE, (0, 0)); "
    "sys.stdout.write(vl_convert.vegalite_to_svg(sys.stdin.read(), allowed_base_urls=[]))"
)
_SECONDS = 60


def svg_of(spec: Mapping[str, Any]) -> str | None:
    """None means that a limit on memory leaves the library no room."""
    if _is_limited():
        return _in_own_process(spec) if _can_draw() else None
    import vl_convert

    return vl_convert.vegalite_to_svg(dict(spec), allowed_base_urls=[])


def _is_limited() -> bool:
    if sys.platform == "win32":
        return False
    import resource

    limits = map(resource.getrlimit, (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    return any(soft != resource.RLIM_INFINITY for soft, _ in limits)


@cache
def _can_draw() -> bool:
    return _in_own_process({"mark": "point", "data": {"values": [{}]}}) is not None


def _in_own_process(spec: Mapping[str, Any]) -> str | None:
    command, given = [sys.executable, "-P", "-X", "utf8", "-c", _PROGRAM], json.dumps(spec).encode()
    try:
        done = subprocess.run(
            command, input=given, capture_output=True, timeout=_SECONDS, check=True
        )
    except (subprocess.SubprocessError, OSError):
        return None
    return done.stdout.decode()
