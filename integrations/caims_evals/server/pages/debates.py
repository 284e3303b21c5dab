"""The pages for debates."""

from statistics import fmean

from fastapi import APIRouter, Request, Response

from caims_core.debate._internal import CHAIR, shipped
from caims_core.report._internal import terms_of
from caims_evals.server import debating
from caims_evals.server.api.debates import DebateId
from caims_evals.server.api.envelope import Server
from caims_evals.server.pages.chat import Count
from caims_evals.server.pages.rendering import page
from caims_evals.server.storage import debates

router = APIRouter(include_in_schema=False)
_FORMATS = {
    "expert_panel": "Expert panel: each speaks in turn",
    "devil_advocate": "Devil's advocate: claim, attack, defence",
    "socratic": "Socratic: questions and answers",
    "red_team": "Red team: a proposal is attacked and repaired",
    "consensus_build": "Consensus: a draft is reviewed until all agree",
}


@router.get("/debates")
def all_debates(request: Request, server: Server, listed: Count = 50) -> Response:
    rows, total = server.database.read_now(debates.newest, listed, 0)
    choices = {
        "formats": _FORMATS,
        "personas": [name for name in shipped("personas") if name != CHAIR],
        "models": [one.name for one in server.models.speakers],
    }
    return page(request, "debates", debates=rows, total=total, **choices)


@router.get("/debates/{id}")
def one_debate(request: Request, server: Server, name: DebateId) -> Response:
    stored = server.database.read_now(debates.whole, name)
    saved, moves = debating.saved_form(stored), debating.moves_of(stored.debate, stored.turns)
    scores: dict[str, list[float]] = {}
    for turn in stored.turns:
        if turn.verdict and turn.verdict.score is not None:
            scores.setdefault(turn.speaker, []).append(turn.verdict.score)
    values = {"debate": stored.debate, "saved": saved, "moves": moves}
    values["means"] = {speaker: fmean(own) for speaker, own in scores.items()}
    offered = [one.name for one in server.models.speakers]
    values["other_models"] = None if stored.debate.model in offered else offered
    values |= {"format": _FORMATS[stored.debate.format], "terms": terms_of(saved)}
    return page(request, "debate", **values, mock=saved.mock)
