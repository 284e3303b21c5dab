"""One run, written as each harness would write it."""

import json

from audit_support import worked_steps

STEPS = [(f"c{i}", *one) for i, one in enumerate(worked_steps())]


def text(words):
    return [{"type": "text", "text": words}]


def lines(events):
    return "".join(json.dumps(event) + "\n" for event in events)


def openai():
    messages = [{"role": "user", "content": "Go."}]
    for id, name, arguments, result, _ in STEPS:
        call = {"id": id, "function": {"name": name, "arguments": json.dumps(arguments)}}
        messages += [{"role": "assistant", "content": None, "tool_calls": [call]}]
        messages += [{"role": "tool", "tool_call_id": id, "content": result}]
    return [*messages, {"role": "assistant", "content": "Done."}]


def anthropic():
    messages = [{"role": "user", "content": "Go."}]
    for id, name, arguments, result, failed in STEPS:
        answer = {
            "type": "tool_result",
            "tool_use_id": id,
            "content": text("No" if failed else result),
        }
        messages += [
            {
                "role": "assistant",
                "content": [{"type": "tool_use", "id": id, "name": name, "input": arguments}],
            }
        ]
        messages += [{"role": "user", "content": [answer | ({"is_error": True} if failed else {})]}]
    return {"messages": [*messages, {"role": "assistant", "content": text("Done.")}]}


def claude_code():
    events = [
        {"type": "summary", "summary": "A run"},
        {"type": "system", "subtype": "compact_boundary"},
    ]
    for number, message in enumerate(anthropic()["messages"]):
        line = {
            "type": message["role"],
            "uuid": str(number),
            "message": message | {"id": f"m{number}"},
        }
        events += [line, line | {"uuid": f"side{number}", "isSidechain": True}, line]
    return lines(events)


def codex():
    items = [
        {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Go."}]}
    ]
    for number, (id, name, arguments, result, failed) in enumerate(STEPS):
        wrapped = json.dumps({"output": result, "metadata": {"exit_code": int(failed)}})
        output = (
            f"Exit code: {int(failed)}\nOutput:\n{result}\nExit code: 9" if number % 2 else wrapped
        )
        items += [
            {
                "type": "function_call",
                "call_id": id,
                "name": name,
                "arguments": json.dumps(arguments),
            }
        ]
        items += [{"type": "function_call_output", "call_id": id, "output": output}]
    items += [{"type": "message", "role": "assistant", "content": text("Done.")}]
    events = [
        {"type": kind, "payload": item} for item in items for kind in ("response_item", "event_msg")
    ]
    return lines([{"type": "compacted", "payload": {}}, *events])


def deepseek():
    events = [
        ("session/end-seed", {}),
        ("compaction/summary", {}),
        ("user/message", {"content": text("Go.")}),
    ]
    for number, (id, name, arguments, result, failed) in enumerate(STEPS):
        answer = {
            "toolCallId": id,
            "content": text(result + "\n[exit code: 1]" * failed),
            "isError": False,
        }
        events += [
            (
                "tool/call",
                {
                    "turn": 1,
                    "step": number,
                    "callId": id,
                    "name": name,
                    "arguments": json.dumps(arguments),
                },
            )
        ]
        events += [("tool/result", {"message": {"content": [answer]}})]
    events += [("assistant/message", {"turn": 1, "step": 9, "message": {"content": text("Done.")}})]
    return lines([{"type": "session", "id": "s"}, *({"type": t, "data": d} for t, d in events)])


def openhands():
    events = [{"id": 0, "source": "user", "action": "message", "args": {"content": "Go."}}]
    for id, name, arguments, result, failed in STEPS:
        call = {"id": id, "function": {"arguments": json.dumps(arguments)}}
        response = {"id": id, "choices": [{"message": {"tool_calls": [call]}}]}
        made = {"function_name": name, "tool_call_id": id, "model_response": response}
        events += [
            {
                "id": len(events),
                "source": "agent",
                "action": "run",
                "args": {},
                "tool_call_metadata": made,
            }
        ]
        extras = {"metadata": {"exit_code": 1 if failed else -1}}
        events += [
            {
                "id": len(events),
                "cause": len(events) - 1,
                "observation": "run",
                "content": result,
                "extras": extras,
            }
        ]
    done = {"id": 99, "source": "agent", "action": "message", "args": {"content": "Done."}}
    return [*events, {"id": 98, "source": "agent", "action": "condensation", "args": {}}, done]


def openhands_sdk():
    events = [{"kind": "MessageEvent", "llm_message": {"role": "user", "content": text("Go.")}}]
    for id, name, arguments, result, failed in STEPS:
        events += [
            {
                "kind": "ActionEvent",
                "tool_name": name,
                "tool_call_id": id,
                "action": arguments,
                "llm_response_id": id,
            }
        ]
        seen = {
            "kind": "ObservationEvent",
            "observation": {"content": text(result), "exit_code": -1},
        }
        events += [
            ({"kind": "AgentErrorEvent", "error": "No"} if failed else seen) | {"tool_call_id": id}
        ]
    return [
        *events,
        {"kind": "Condensation"},
        {"kind": "MessageEvent", "llm_message": {"role": "assistant", "content": "Done."}},
    ]


def atif():
    steps = [
        {
            "source": "agent",
            "tool_calls": [{"tool_call_id": id, "function_name": name, "arguments": arguments}],
            "observation": {"results": [{"source_call_id": id, "content": result}]},
        }
        for id, name, arguments, result, _ in STEPS
    ]
    compacted = {"source": "system", "extra": {"context_management": {"type": "compaction"}}}
    ends = [{"source": "user", "message": "Go."}, {"source": "agent", "message": "Done."}]
    return {"schema_version": "ATIF-v1.7", "steps": [ends[0], *steps, compacted, ends[1]]}


def spans():
    def told(role, words):
        return json.dumps([{"role": role, "parts": [{"type": "text", "content": words}]}])

    chat = {
        "gen_ai.input.messages": told("user", "Go."),
        "gen_ai.output.messages": told("assistant", "Done."),
    }
    yield {"name": "chat", "spanId": "root", "startTimeUnixNano": "1", "attributes": chat}
    for number, (id, name, arguments, result, failed) in reversed(list(enumerate(STEPS))):
        attributes = {
            "operation.name": "execute_tool",
            "tool.name": name,
            "tool.call.arguments": json.dumps(arguments),
            "tool.call.result": result,
        }
        span = {
            "name": name,
            "spanId": id,
            "parentSpanId": "root",
            "startTimeUnixNano": str(7 + number),
        }
        span |= {
            "attributes": {f"gen_ai.{k}": v for k, v in attributes.items()},
            "status": {"code": 2 * failed},
        }
        yield from (span, span | {"spanId": f"sub-agent-{id}", "parentSpanId": id})


def otlp():
    def envelope(span):
        listed = [{"key": k, "value": {"stringValue": v}} for k, v in span["attributes"].items()]
        return {"resourceSpans": [{"scopeSpans": [{"spans": [span | {"attributes": listed}]}]}]}

    return lines(map(envelope, spans()))


def flat_spans():
    return {"spans": list(spans())}


FORMS = {
    f.__name__: f
    for f in (
        openai,
        anthropic,
        claude_code,
        codex,
        deepseek,
        openhands,
        openhands_sdk,
        atif,
        otlp,
        flat_spans,
    )
}
