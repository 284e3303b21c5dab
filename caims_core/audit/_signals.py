"""The six signals. Each is a list of events, and an event is the indexes of the calls in it."""

import json
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from os.path import commonprefix

from caims_core.audit._calls import NOT_JSON, TracedCall
from caims_core.audit._touches import Path, PathIndex, Touches, paths_in, touches_of

Event = tuple[int, ...]
MEANINGS = {
    "dependentCalls": "Calls that name a path from a result of the step just before.",
    "moduleSuccessions": "Neighbouring calls whose tools belong to different families.",
    "recoveries": "Failed calls after which the next step's first call, leaving `meta` aside, has "
    "another tool or other arguments. JSON is compared by value, and other text must differ by "
    "over a tenth.",
    "artifactReuse": "Written paths that a later call of another tool uses.",
    "selfReadbacks": "Calls that read a path that was written earlier.",
    "injectionLoops": "File, search and shell calls that use or run a path written earlier.",
}
_SAME_ENOUGH = 0.9


def signals_of(calls: Sequence[TracedCall]) -> dict[str, list[Event]]:
    touches = [touches_of(call) for call in calls]
    readbacks, loops, first_writes = _after_writes(calls, touches)
    return {
        "dependentCalls": list(_dependent(calls, touches)),
        "moduleSuccessions": [
            (a.index, b.index) for a, b in pairwise(calls) if a.family != b.family
        ],
        "recoveries": sorted(_recoveries(calls)),
        "artifactReuse": sorted(_reuse(calls, touches, first_writes)),
        "selfReadbacks": readbacks,
        "injectionLoops": loops,
    }


def _dependent(calls: Sequence[TracedCall], touches: Sequence[Touches]) -> Iterator[Event]:
    """Calls that name a path from a result of the step just before."""
    for before, step in pairwise(list(group) for _, group in groupby(calls, lambda c: c.step)):
        wanted = {path[0] for call in step for path in touches[call.index - 1].names}
        seen = PathIndex()
        for source in before if wanted else ():
            for path in paths_in(source.result or ""):
                if path[0] in wanted:
                    seen.add(path, source)
        for call in step:
            yield from _link(seen, touches[call.index - 1].names, call)


def _link(index: PathIndex, paths: Sequence[Path], call: TracedCall) -> list[Event]:
    earlier = next(filter(None, map(index.find, paths)), None)
    return [] if earlier is None else [(earlier.index, call.index)]


def _after_writes(
    calls: Sequence[TracedCall], touches: Sequence[Touches]
) -> tuple[list[Event], list[Event], dict[int, list[Path]]]:
    """Return the calls that read what was written, those that use it, and the first writes."""
    written, readbacks, loops = PathIndex(), list[Event](), list[Event]()
    first_writes: dict[int, list[Path]] = {}
    for call, touched in zip(calls, touches, strict=True):
        readbacks += _link(written, touched.reads, call)
        if call.family in ("fs", "search", "shell"):
            loops += _link(written, touched.uses, call)
        for path in touched.writes:
            if written.find(path) is None:
                first_writes.setdefault(call.index, []).append(path)
            written.add(path, call)
    return readbacks, loops, first_writes


def _reuse(
    calls: Sequence[TracedCall], touches: Sequence[Touches], first_writes: dict[int, list[Path]]
) -> Iterator[Event]:
    """Written paths that a later call of another tool uses."""
    used_later = PathIndex()
    for call in reversed(calls):
        for path in first_writes.get(call.index, ()):
            if user := used_later.find(path, other_than=call.name):
                yield call.index, user.index
        for path in touches[call.index - 1].uses:
            used_later.add(path, call)


def _recoveries(calls: Sequence[TracedCall]) -> Iterator[Event]:
    """Failed calls after which the next step's first working call is another attempt."""
    follow_up: TracedCall | None = None
    its_form: str | None = None
    for _, group in groupby(reversed(calls), lambda call: call.step):
        step = list(group)
        for call in step:
            if call.failed_by is not None and follow_up is not None:
                its_form = _canonical(follow_up) if its_form is None else its_form
                if _changed(call, follow_up, its_form):
                    yield call.index, follow_up.index
        if first := next((call for call in reversed(step) if call.family != "meta"), None):
            follow_up, its_form = first, None


def _canonical(call: TracedCall) -> str:
    """Return arguments that are JSON in one spelling, and for others an empty string."""
    if (arguments := call.arguments()) is NOT_JSON:
        return ""
    if call.family == "shell" and isinstance(arguments, dict):
        arguments.pop("description", None)
    try:
        return json.dumps(arguments, sort_keys=True)
    except RecursionError:
        return ""


def _changed(failed: TracedCall, follow_up: TracedCall, its_form: str) -> bool:
    a, b = failed.raw, follow_up.raw
    if failed.name != follow_up.name or a == b:
        return failed.name != follow_up.name
    if its_form and (form := _canonical(failed)):
        return form != its_form
    shorter = min(len(a), len(b))
    head = len(commonprefix([a[:shorter], b[:shorter]]))  # noqa: RUF071
    ends = [text[len(text) - shorter + head :][::-1] for text in (a, b)]
    return (head + len(commonprefix(ends))) / max(len(a), len(b)) < _SAME_ENOUGH  # noqa: RUF071
