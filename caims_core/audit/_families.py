"""What kind of thing each tool does."""

from collections.abc import Iterable, Mapping

from caims_core._base.errors import ConfigError, choices

Families = Mapping[str, str | Iterable[str]]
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
