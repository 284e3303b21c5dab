"""A trace's tool calls, and the family of tools that each belongs to."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from caims_core._base.errors import ConfigError, choices
from caims_core._base.messages import Message

FailedBy = Literal["flag", "exit_code", "text"]
_ERROR_TEXT = re.compile(
    r"\s*+(error:|traceback \(most recent call last\)"
    r"|your proposed edit has introduced new syntax error)",
    re.IGNORECASE,
)
NOT_JSON: Any = object()


@dataclass(slots=True)
class TracedCall:
    index: int
    """Both this and ``step`` count from 1."""
    step: int
    name: str
    role: str
    family: str
    raw: str
    result: str | None = None
    failed_by: FailedBy | None = None

    def arguments(self) -> Any:
        """Return the parsed JSON, in which 1.0 and 1 are one value, or `NOT_JSON`."""
        try:
            return _decoder.decode(self.raw)
        except (ValueError, RecursionError):
            return NOT_JSON


def _number(text: str) -> float:
    return int(value) if (value := float(text)).is_integer() else value


_decoder = json.JSONDecoder(parse_float=_number, strict=False)


Families = Mapping[str, str | Iterable[str]]


class Roles:
    """A role is a family, or a finer kind within one. The user's names outrank ours."""

    def __init__(self, families: Families | None) -> None:
        self._tables = (_own_names(families), _KNOWN)
        self._found: dict[str, str] = {}

    def of(self, name: str) -> str:
        if name not in self._found:
            found = (_role_in(table, name) for table in self._tables)
            self._found[name] = next(filter(None, found), "other")
        return self._found[name]


def calls_in(messages: Iterable[Message], roles: Roles) -> tuple[list[TracedCall], int]:
    """Return the calls in order, and the number of results that answer none."""
    calls: list[TracedCall] = []
    waiting: dict[str, list[TracedCall]] = defaultdict(list)
    step = orphans = 0
    for message in messages:
        if message.role == "assistant" and message.tool_calls:
            step, first = step + 1, len(calls)
            for made in message.tool_calls:
                role = roles.of(name := made.name.lower())
                calls.append(
                    TracedCall(len(calls) + 1, step, name, role, family_of(role), made.arguments)
                )
            # The latest step is answered first, and within it, calls that share an id in order.
            for made, call in reversed(list(zip(message.tool_calls, calls[first:], strict=True))):
                waiting[made.id].append(call)
        elif message.role == "tool":
            if open_calls := waiting.pop(key := message.tool_call_id or "", None):
                call = open_calls.pop()
                call.result, call.failed_by = message.content, _failure(message)
                waiting.update({key: open_calls} if open_calls else {})
            else:
                orphans += 1
    return calls, orphans


def _failure(result: Message) -> FailedBy | None:
    """The text counts only where the source can say nothing else."""
    if result.is_error:
        return "flag"
    if result.exit_code:
        return "exit_code"
    is_silent = result.is_error is None and result.exit_code is None
    return "text" if is_silent and _ERROR_TEXT.match(result.content) else None


_TOOLS = {  # by role; a name that ends in * is a prefix
    "fs_read": "read read_file read_image view_image open goto scroll_up scroll_down",
    "fs_write": "write write_file edit multiedit notebookedit create insert apply_patch",
    "fs_editor": "str_replace_editor str_replace_based_edit_tool text_editor",
    "fs": "",
    "search": "glob grep ls find_file search_dir search_file",
    "web": "web_* webfetch websearch browser*",
    "shell": "bash sh zsh dash pwsh powershell shell shell_command exec_command write_stdin "
    "execute_bash bash_session python terminal*",
    "delegate": "subagent* task agent spawn_agent workflow ralph send_message list_agents "
    "interrupt_agent transfer_to_*",
    "plan": "todo_write todowrite update_plan task_tracker taskcreate taskupdate write_todos",
    "goal": "create_goal update_goal",
    "meta": "get_goal ask_user_question askuserquestion present skill think submit finish job_* "
    "cordis_* tasklist taskget taskoutput taskstop enterplanmode exitplanmode",
    "other": "",
}
_KNOWN = {name: role for role, names in _TOOLS.items() for name in names.split()}


def family_of(role: str) -> str:
    return "meta" if role in ("plan", "goal") else role.partition("_")[0]


def _role_in(table: Mapping[str, str], name: str) -> str | None:
    prefixes = (key for key in table if key.endswith("*") and name.startswith(key[:-1]))
    return table.get(name) or table.get(max(prefixes, key=len, default=name))


def _own_names(families: Families | None) -> dict[str, str]:
    if not isinstance(families, Mapping | None):
        raise ConfigError('families maps tools to families, as in {"run_tests": "shell"}.')
    names = {}
    for key, value in (families or {}).items():
        is_list = isinstance(value, Iterable) and not isinstance(value, str)
        for name, role in [(name, key) for name in value] if is_list else [(key, value)]:
            if role not in _TOOLS:
                raise ConfigError(f"Unknown family {role!r} for {name}. {choices(role, _TOOLS)}")
            names[str(name).lower()] = str(role)
    return names
