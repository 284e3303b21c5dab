"""The stand-in's prompt cache. An entry can be read once the reply that wrote it has been sent.

Anthropic caches up to a ``cache_control`` mark. OpenAI caches any prefix for free until GPT-5.5,
and from 5.6 on bills the write, which covers the whole prompt unless a breakpoint ends it earlier.
"""

import re

FEWEST_TOKENS = 1024


class PromptCache:
    def __init__(self):
        self.entries = set()

    def look_up(self, request):
        """Return the entry, the tokens read and the tokens written, as the request arrives."""
        body = request.body
        system = body.get("system") if request.anthropic else body["messages"][0]["content"]
        block = system[0] if isinstance(system, list) else {"text": system or ""}
        text = block["text"]
        if request.anthropic and "cache_control" not in block:
            return None, 0, 0
        if bills_writes(body) and "prompt_cache_breakpoint" not in block:
            text = request.prompt
        if (tokens := len(text) // 4) < FEWEST_TOKENS:
            return None, 0, 0
        entry = body["model"], text
        return (entry, tokens, 0) if entry in self.entries else (entry, 0, tokens)

    def settle(self, request, usage, entry, read, written):
        self.entries.add(entry)
        if request.anthropic:
            usage["input_tokens"] -= read + written
            usage |= {"cache_read_input_tokens": read, "cache_creation_input_tokens": written}
            is_long = entry and request.body["system"][0]["cache_control"].get("ttl") == "1h"
            usage["cache_creation"] = {
                "ephemeral_5m_input_tokens": 0 if is_long else written,
                "ephemeral_1h_input_tokens": written if is_long else 0,
            }
        else:
            usage["prompt_tokens_details"] = {"cached_tokens": read}
            if bills_writes(request.body):
                usage["prompt_tokens_details"]["cache_write_tokens"] = written


def bills_writes(body):
    return bool(re.match(r"gpt-(5\.6|6)", body["model"]))
