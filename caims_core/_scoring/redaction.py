"""A verdict with its numbers and none of the user's text."""

from collections.abc import Collection

from caims_core._base.interaction import Interaction
from caims_core._scoring.notices import NO_TEXT_CAVEAT
from caims_core._scoring.verdict import Verdict

# Other messages can quote the judge's reply or the server's echo of the request.
_OWN_WORDS = {"timeout", "max_cost", "expired", "cut_off", "empty_reply", "incomplete", "planted"}


def without_text(verdict: Verdict, *, metadata: Collection[str] = ()) -> Verdict:
    """Keep the ids, the place in a conversation and the named metadata, but no other text."""
    outline = None
    if (whole := verdict.interaction) is not None:
        kept = {key: value for key, value in whole.metadata.items() if key in metadata}
        if kept or whole.conversation_id:
            place = whole.model_dump(include={"id", "conversation_id", "turn"})
            outline = Interaction(question="", response="", metadata=kept, **place)
    failures = (
        failure
        if failure.kind in _OWN_WORDS
        else failure.model_copy(update={"message": "The details were left out with the text."})
        for failure in verdict.failures
    )
    return verdict.model_copy(
        update={
            "interaction": outline,
            "explanation": None,
            "readings": tuple(r.model_copy(update={"explanation": ""}) for r in verdict.readings),
            "failures": tuple(failures),
            "citations": verdict.citations
            and tuple(c.model_copy(update={"text": "", "detail": None}) for c in verdict.citations),
            "tone": verdict.tone and verdict.tone.model_copy(update={"explanation": None}),
            "caveats": tuple(dict.fromkeys([*verdict.caveats, NO_TEXT_CAVEAT])),
        }
    )
