"""Says when a judge saw less than the whole interaction."""

import re
from collections.abc import Iterator, Sequence

from caims_core._models.call import Answer
from caims_core._scoring.parts import Alert
from caims_core._scoring.prompts.prompt import Marks
from caims_core._scoring.transcript import Transcript

_SMALLEST_WINDOW = 2048  # tokens; a shorter prompt cannot have been cut by any server
_MOST_CHARS_PER_TOKEN = 6  # prose has 4 to 5, code and other scripts fewer
_REPEATS = re.compile(r"(\W)\1+")


def cut_alerts(transcript: Transcript, answers: Sequence[Answer[Marks]]) -> Iterator[Alert]:
    if transcript.cuts and answers:
        message = (
            f"The judge did not see {' or '.join(transcript.cuts)}. The limits are "
            "CAIMS_MAX_CHARS, CAIMS_MAX_CONTEXT_CHARS and CAIMS_MAX_HISTORY_TURNS."
        )
        yield Alert(kind="truncated", level="warning", message=message)
    for message in dict.fromkeys(filter(None, map(_cut_by_server, answers))):
        yield Alert(kind="server_truncated", level="critical", message=message)


def _cut_by_server(answer: Answer[Marks]) -> str | None:
    call, reply = answer.call, answer.outcome.reply
    counted = reply and reply.usage and reply.usage.input_tokens
    sent = (call.request.system or "") + call.request.messages[0].content
    if call.model.in_process or not counted or counted >= len(sent) / _MOST_CHARS_PER_TOKEN:
        return None
    least = len(_REPEATS.sub(r"\1", sent)) // _MOST_CHARS_PER_TOKEN
    if least <= max(counted, _SMALLEST_WINDOW):
        return None
    return (
        f"{call.model.name} counted {counted:,} prompt tokens, but at least {least:,} were "
        "sent, so its server seems to have cut the prompt. Give it a larger context window "
        "(Ollama: OLLAMA_CONTEXT_LENGTH), and run again without the cache."
    )
