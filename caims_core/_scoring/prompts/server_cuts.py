"""Notices that a server dropped part of a prompt, which some do without an error."""

import re

from caims_core._base.errors import ModelError
from caims_core._models.backend import Backend
from caims_core._models.protocol import Reply, Request

_SMALLEST_WINDOW = 2048  # tokens; a shorter prompt cannot have been cut by any server
_MOST_CHARS_PER_TOKEN = 6  # prose has 4 to 5, code and other scripts fewer
_REPEATS = re.compile(r"(\W)\1+|(\w)\2{2,}")
_DENSE = re.compile("[\u3040-\u9fff\uac00-\ud7af]")  # at most two of these make a token


def refuse_cut_prompt(model: Backend, request: Request, reply: Reply) -> None:
    counted = reply.usage and reply.usage.input_tokens
    if model.in_process or not (model.may_cut_prompts and counted):
        return
    sent = (request.system or "") + request.messages[0].content
    if sent.isascii() and counted >= len(sent) / _MOST_CHARS_PER_TOKEN:
        return
    sent = _REPEATS.sub(r"\1\2", sent)
    least = (len(sent) + 2 * len(_DENSE.findall(sent))) // _MOST_CHARS_PER_TOKEN
    if least > max(counted, _SMALLEST_WINDOW):
        raise ModelError(
            f"The server counted {counted:,} prompt tokens, but at least {least:,} were sent, so "
            "it has cut the prompt. Give it a larger context window (for Ollama, set "
            "OLLAMA_CONTEXT_LENGTH=16384 or more on the server).",
            kind="server_truncated",
        )
