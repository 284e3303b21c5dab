"""Data only: the prompt set, the control suite and the starter projects."""

from pathlib import Path as _Path

CONVERSATIONS = _Path(__file__).with_name("conversations.jsonl")
CONVERSATIONS_VERSION = 1
"""Goes up with any change to a prompt or a reference, because that moves scores."""

CONTROLS = _Path(__file__).with_name("controls")
CONTROLS_VERSION = 1
"""Goes up with any change to an item or a bound."""

PROJECTS = _Path(__file__).with_name("projects")
"""What `caims init` writes: one folder for each host."""

__all__: list[str] = []
