"""The pages on which reviewers label a run's rows, and see where they differ."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Path, Query, Request, Response
from pydantic import Field
from sqlalchemy import Connection

from caims_core.report._internal import Part, parts_of, shown_part
from caims_core.trust._internal import sheet_row
from caims_evals.server.api.envelope import Body, Server, download, success
from caims_evals.server.errors import invalid, not_found
from caims_evals.server.pages.rendering import page, reviewer_name, reviewer_of
from caims_evals.server.pages.runs import RunId
from caims_evals.server.reviewing import SAMPLE, Listing, Review, labels_file
from caims_evals.server.storage import labels, runs, verdicts

router = APIRouter(prefix="/runs", include_in_schema=False)
Scope = Literal["", "turn", "conversation"]
Size = Annotated[int, Query(ge=1, le=100_000)]
_LISTINGS = {
    "split": "Reviewers differ",
    "missed": "The judge missed a failure",
    "false_alarms": "The judge gave a false alarm",
    "all": "All labelled rows",
}


class Labelling(Body):
    passed: bool | None
    """None takes the label away."""
    note: Annotated[str, Field(max_length=5000)] = ""
    reviewer: str | None = None
    """Whom the page was drawn for. Another tab may have changed the name since."""


@router.get("/{id}/review")
def review(
    request: Request,
    server: Server,
    name: RunId,
    size: Size = SAMPLE,
    row: int | None = None,
    place: Annotated[int | None, Query(ge=0, lt=2**31)] = None,
    scope: Scope = "",
) -> Response:
    """Without ``row``, it shows the first that has no label. One past the last is the end.

    ``place`` opens a row of the run, whether the sample has it or not.
    """
    if (reviewer := reviewer_of(request)) is None:
        return page(request, "reviewer")

    def read(connection: Connection) -> dict[str, Any]:
        state = Review.of(connection, name, scope)
        order = state.sample(connection, size)
        left = [n for n, one in enumerate(order, 1) if not state.label_of(reviewer, one)]
        wanted = order.index(place) + 1 if place in order else row
        number = min(max(wanted or next(iter(left), len(order) + 1), 1), len(order) + 1)
        shown = place if place is not None else order[number - 1] if number <= len(order) else None
        values = {"state": state, "rows": len(order), "left": left, "size": size, "place": shown}
        values |= {"number": number if place in (None, *order) else None}
        drawn = state.drawn(connection, size)
        values |= {"rate": state.failure_rate(drawn), "outside": len(state.rows) - len(drawn)}
        values |= {"start": f"?size={size}&scope={state.scope}"}
        if shown is None:
            return values
        mine = state.label_of(reviewer, shown)
        values["next"] = number + 1 if mine else next((n for n in left if n > number), number + 1)
        return (
            values | _row(connection, runs.row_id(name, shown), mine is not None) | {"label": mine}
        )

    return page(request, "review", **server.database.read_now(read))


def _row(connection: Connection, name: str, is_labelled: bool) -> dict[str, Any]:
    """Until it is labelled, the page gets all that the judge saw, and nothing that anyone said."""
    if (verdict := verdicts.by_id(connection, [name]).get(name)) is None:
        raise not_found("row")
    seen = [
        part
        for part in parts_of(verdict.interaction, None)
        if part.label not in ("Tags", "Criteria")
    ]
    asked = sheet_row(verdict).shown
    seen += (
        Part("context", key.capitalize(), asked[key])
        for key in ("criteria", "policy")
        if key in asked
    )
    own = {"verdict": verdict, "labels": labels.of_row(connection, name)} if is_labelled else {}
    return own | {
        "row_id": verdict.id,
        "blind": list(map(shown_part, seen)),
        "mock": verdict.provenance.mock,
    }


@router.put("/{id}/labels/{place}")
async def set_label(
    request: Request,
    server: Server,
    name: RunId,
    place: Annotated[int, Path(ge=0, lt=2**31)],
    body: Labelling,
) -> Response:
    if (reviewer := reviewer_name(body.reviewer or "") or reviewer_of(request)) is None:
        raise invalid("A label needs its reviewer. Reload the page, and give your name.")
    row, note = runs.row_id(name, place), body.note.strip()
    await server.database.write(labels.set_label, row, reviewer, body.passed, note)
    return success({"passed": body.passed})


@router.get("/{id}/labels")
def download_labels(server: Server, name: RunId, size: Size = SAMPLE) -> Response:
    return download([server.database.read_now(labels_file, name, size)], "labels.csv", "text/csv")


@router.get("/{id}/differences")
def where_they_differ(
    request: Request, server: Server, name: RunId, show: Listing | None = None, scope: Scope = ""
) -> Response:
    """A row that this reviewer has not labelled is only counted."""
    if (reviewer := reviewer_of(request)) is None:
        return page(request, "reviewer")

    def read(connection: Connection) -> dict[str, Any]:
        state, lists = Review.of(connection, name, scope), []
        for listing in [show] if show else list[Listing](["split", "missed", "false_alarms"]):
            found = state.listed(listing)
            own = {runs.row_id(name, n): row for n, row in found.items() if row.by(reviewer)}
            judged = verdicts.by_id(connection, list(own)[:500])
            rows = [(key, judged[key], row) for key, row in own.items() if key in judged]
            lists.append(
                {
                    "title": _LISTINGS[listing],
                    "total": len(found),
                    "rows": rows,
                    "hidden": len(found) - len(own),
                }
            )
        unseen = [place for place, row in state.rows.items() if not row.by(reviewer)]
        return {"state": state, "lists": lists, "listings": _LISTINGS, "unseen": unseen}

    return page(request, "differences", **server.database.read_now(read))
