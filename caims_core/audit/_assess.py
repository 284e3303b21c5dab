"""From a trace's calls to its indicators and its level."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from caims_core._base.conversation import read_objects
from caims_core._base.errors import InputError
from caims_core._base.messages import Message
from caims_core.audit._calls import Families, Roles, TracedCall, calls_in
from caims_core.audit._result import Audit, CitedCall, Evidence, Gate, Indicator
from caims_core.audit._rules import INDICATORS, LEVELS, THEORIES, WORDS, Need
from caims_core.audit._signals import Event, signals_of

_EVENTS_CITED = 10
_ARGUMENTS_KEPT = 200


def assess(
    messages: Iterable[Message | Mapping[str, Any]],
    *,
    compactions: int | None = None,
    families: Families | None = None,
) -> Audit:
    """Audit one trace. Only tool calls and their results count, never prose.

    Args:
        messages: An assistant message with its calls is one step.
        compactions: How often the history was summarised. None means that the source cannot say.
        families: Your own tools' families, as in ``{"run_tests": "shell", "db_*": "search"}``.

    Example:
        >>> assess([Message(role="assistant", content="I reflect on my own attention.")]).level
        1
    """
    if compactions is not None and (type(compactions) is not int or compactions < 0):
        raise InputError(f"compactions cannot be {compactions!r}: give a count, or None.")
    calls, orphans = calls_in(read_objects(messages)[0], Roles(families))
    signals = signals_of(calls)
    events = signals | _basics(calls)
    counts = {name: len(found) for name, found in events.items()} | {"compactions": compactions}
    indicators = [_indicator(name, counts, events) for name in INDICATORS]
    satisfied = [one.id for one in indicators if one.status == "satisfied"]
    within = Counter(name.partition("-")[0] for name in satisfied)
    theories = {theory: within[theory] >= needed for theory, needed in THEORIES.items()}
    gates = [_gate(level, satisfied, sum(theories.values())) for level in list(LEVELS)[1:]]
    level = max((gate.level for gate in gates if gate.met), default=1)
    failures = Counter(str(call.failed_by) for call in calls if call.failed_by)
    cited = sorted({index for one in indicators for index in one.evidence.calls})
    return Audit(
        tool_calls=len(calls),
        failed_calls=failures.total(),
        failed_by={cause: failures[cause] for cause in ("flag", "exit_code", "text")},
        steps=len(events["steps"]),
        compactions=compactions,
        level=level,
        level_name=LEVELS[level].name,
        signals={name: len(found) for name, found in signals.items()},
        indicators=tuple(indicators),
        theories=theories,
        gates=tuple(gates),
        calls=tuple(_cited(calls[index - 1]) for index in cited),
        warnings=tuple(_warnings(calls, orphans, compactions)),
    )


def _basics(calls: Sequence[TracedCall]) -> dict[str, list[Event]]:
    def firsts(field: str) -> list[Event]:
        return sorted({getattr(call, field): (call.index,) for call in reversed(calls)}.values())

    return {
        "calls": [(call.index,) for call in calls],
        "laterCalls": [(call.index,) for call in calls if call.step > 1],
        "planCalls": [(call.index,) for call in calls if call.role == "plan"],
        "goalCalls": [(call.index,) for call in calls if call.role == "goal"],
        "steps": firsts("step"),
        "tools": firsts("name"),
        "families": firsts("family"),
    }


def _indicator(
    name: str, counts: Mapping[str, int | None], events: Mapping[str, list[Event]]
) -> Indicator:
    def is_met(need: Need) -> bool:
        return any((counts[key] or 0) >= least for key, least in need.items())

    def told(key: str, need: Need) -> str:
        found = "not recorded" if counts[key] is None else f"{counts[key]:,}"
        return f"{WORDS[key]}: {found}{'' if is_met(need) else f', needs {need[key]}'}"

    rule = INDICATORS[name]
    used = [key for need in rule.needs for key in need]
    telling = (events.get(key, [])[:_EVENTS_CITED] for key in used if key not in ("calls", "steps"))
    said = (" or ".join(told(key, need) for key in need) for need in rule.needs)
    evidence = Evidence(
        summary="; ".join(said) or "a trace cannot show this",
        counts={key: counts[key] for key in used},
        calls=tuple(sorted({index for event in chain(*telling) for index in event})),
    )
    status = "satisfied" if all(map(is_met, rule.needs)) else "absent"
    status = status if rule.needs else "not-assessable"
    return Indicator(id=name, meaning=rule.meaning, status=status, evidence=evidence)


def _gate(number: int, satisfied: Sequence[str], theories: int) -> Gate:
    level = LEVELS[number]
    lacks = [name for name in level.indicators if name not in satisfied]
    if theories < level.theories:
        lacks.append(f"{level.theories} established theory families (has {theories})")
    if len(satisfied) < level.satisfied:
        lacks.append(f"{level.satisfied} satisfied indicators (has {len(satisfied)})")
    return Gate(level=number, name=level.name, met=not lacks, lacks=tuple(lacks))


def _cited(call: TracedCall) -> CitedCall:
    place = {name: getattr(call, name) for name in ("index", "step", "name", "family", "failed_by")}
    failed = None if call.result is None else call.failed_by is not None
    return CitedCall(arguments=call.raw[:_ARGUMENTS_KEPT], failed=failed, **place)


def _warnings(calls: Sequence[TracedCall], orphans: int, compactions: int | None) -> Iterator[str]:
    if not calls:
        yield "The trace has no tool call, and prose earns nothing."
    if compactions is None:
        yield "This source cannot record compaction, so GWT-2 and L3 are out of reach."
    if orphans:
        yield f"Results that answer no call, and were left out: {orphans:,}."
    if bare := sum(not call.raw for call in calls):
        yield f"Calls with no recorded arguments, whose paths cannot be followed: {bare:,}."
    unknown = Counter(call.name[:60] for call in calls if call.family == "other")
    if 2 * unknown.total() > len(calls):
        some = ", ".join(name for name, _ in unknown.most_common(5))
        yield f"Most calls are to tools of no known family ({some}). Map them to families."
