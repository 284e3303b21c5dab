"""Small traces."""

from caims_core import Message, ToolCall


def step(name, arguments=None, result="ok", **outcome):
    call = ToolCall(id="c", name=name, arguments={} if arguments is None else arguments)
    answer = Message(role="tool", content=result, tool_call_id="c", **outcome)
    return [Message(role="assistant", tool_calls=[call]), answer]


def trace(*steps):
    return [Message(role="user", content="Go."), *(message for one in steps for message in one)]


def worked_steps(edit_fails=True):
    """Each is a tool, its arguments, its result, and whether it failed."""
    return [
        ("todo_write", {"todos": ["Mend it"]}, "ok", False),
        ("grep", {"pattern": "bug"}, "src/a.py", False),
        ("read", {"path": "src/a.py"}, "see src/b.py", False),
        ("edit", {"path": "src/b.py"}, "Error: no match" if edit_fails else "ok", edit_fails),
        ("write", {"path": "src/b.py"}, "ok", False),
        ("read", {"path": "src/b.py"}, "ok", False),
        ("bash", {"command": "python src/b.py"}, "ok", False),
        ("bash", {"command": "ls"}, "ok", False),
    ]


def worked_example(edit_fails=True):
    return trace(*(step(*one[:3], is_error=one[3]) for one in worked_steps(edit_fails)))
