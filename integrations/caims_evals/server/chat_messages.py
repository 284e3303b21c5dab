"""A webhook's event as a message for Slack or Discord, in which users' text stays text."""

import re
from collections.abc import Mapping
from html import escape
from typing import Any, Literal
from urllib.parse import urlsplit

from caims_core._base import clipped

_SLACK = re.compile(
    r"hooks\.slack(-gov)?\.com/services/.*|.*/services/T\w+/B\w+/\w+|.*\d/[\w-]+/slack"
)
_DISCORD = re.compile(
    r"(?:(?:\w+\.)?discord(?:app)?\.com/.*|.*/api(?:/v\d+)?/webhooks/\d{17,20}/.+)"
)
_TITLES = {
    "score.low": "An answer has a low proxy score",
    "score.unscored": "An answer could not be scored",
    "context.drift": "A conversation has drifted from its context",
}
_IDS = {"sessionId": "Session", "callersMessageId": "Message", "debateId": "Debate"}


def chat_service(url: str) -> Literal["slack", "discord"] | None:
    """A relay that keeps the service's own path counts too."""
    parts = urlsplit(url)
    address = f"{parts.hostname}{parts.path}"
    return (
        "slack" if _SLACK.fullmatch(address) else "discord" if _DISCORD.fullmatch(address) else None
    )


def in_form_of(url: str, event: Mapping[str, Any]) -> Mapping[str, Any]:
    if (service := chat_service(url)) is None:
        return event
    data = event["data"]
    title = "MOCK: " * data["mock"] + _TITLES[event["type"]]
    title += "." if data["score"] is None else f": {data['score']:.4g} of 100."
    faults = dict.fromkeys(f"{one['kind']} ({one['severity']})" for one in data["findings"])
    details = {label: data.get(key) for key, label in _IDS.items()}
    details |= {"Findings": ", ".join(faults), "Failures": ", ".join(data["failures"])}
    details |= {
        name.capitalize(): data.get(name) for name in ("question", "response", "explanation")
    }
    lines = [f"{label}: {clipped(text, 300)}" for label, text in details.items() if text]
    if service == "slack":
        text = escape("\n".join(lines)[:2000], quote=False)[:2600]
        plain = {
            "type": "plain_text",
            "text": f"{title}\n{text}\n{data['disclaimer']}",
            "emoji": False,
        }
        return {
            "text": title,
            "blocks": [{"type": "section", "text": plain}],
            "unfurl_links": False,
        }
    block = (
        "\n".join(lines)
        .replace("`", "\u02cb")
        .encode("utf-16-le")[:3200]
        .decode("utf-16-le", "ignore")
    )
    content = f"{title}\n```\n{block}\n```\n{data['disclaimer']}"
    return {"content": content, "allowed_mentions": {"parse": []}, "flags": 4}  # 4: no previews
