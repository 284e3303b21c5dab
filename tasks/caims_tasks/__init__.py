"""Data only: the prompt set and the starter projects. The hosts' tasks are the way to use them."""

from pathlib import Path as _Path

CONVERSATIONS = _Path(__file__).with_name("conversations.jsonl")
CONVERSATIONS_VERSION = 1
"""Goes up with any change to a prompt or a reference, because that moves scores."""

PROJECTS = _Path(__file__).with_name("projects")
"""What `caims init` writes: one folder for each host."""

__all__: list[str] = []
