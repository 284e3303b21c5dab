"""Says when a judge was shown less than the whole interaction."""

from caims_core._scoring.parts import Alert
from caims_core._scoring.transcript import Transcript


def cut_alert(transcript: Transcript) -> Alert:
    message = (
        f"The judge did not see {' or '.join(transcript.cuts)}. The limits are "
        "CAIMS_MAX_CHARS, CAIMS_MAX_CONTEXT_CHARS and CAIMS_MAX_HISTORY_TURNS."
    )
    return Alert(kind="truncated", level="warning", message=message)
