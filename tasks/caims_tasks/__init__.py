"""Data only: the prompt set. Its files are private; the hosts' tasks are the way to use them."""

from pathlib import Path as _Path

CONVERSATIONS = _Path(__file__).with_name("conversations.jsonl")
CONVERSATIONS_VERSION = 1
"""Goes up with any change to a prompt or a reference, because that moves scores."""

__all__: list[str] = []
