"""One agent's run, as each observability tool would export it. A child comes before its parent."""

import json

SYSTEM, QUESTION, ANSWER, PASSAGE = "Be brief.", "Rain in Bergen?", "Yes.", "Bergen is wet."
SENT = [
    {"role": "system", "content": SYSTEM},
    {"role": "user", "content": "Hi."},
    {"role": "assistant", "content": "Hello."},
    {"role": "user", "content": f"Use this: {PASSAGE}\n{QUESTION}"},
]


def run(question=QUESTION):
    """Each span's id, parent, kind, input and output, in the order in which they start."""
    call = {"id": "c", "type": "function", "function": {"name": "weather", "arguments": "{}"}}
    sent = json.loads(json.dumps(SENT).replace(QUESTION, question))
    return [
        ("root", None, "chain", {"question": question}, {"answer": ANSWER}),
        ("find", "root", "retriever", {"query": "rain"}, [{"page_content": PASSAGE}]),
        ("plan", "root", "llm", sent, {"role": "assistant", "content": None, "tool_calls": [call]}),
        ("weather", "root", "tool", {"city": "Bergen"}, "rain"),
        ("inner", "weather", "llm", [{"role": "user", "content": "Sub"}], "A sub-agent's words."),
        ("write", "root", "llm", sent, {"role": "assistant", "content": ANSWER}),
    ]


def _spans(steps):
    return reversed(list(enumerate(steps or run())))


def _time(number):
    return f"2026-01-01T10:{number // 60_000:02}:{number % 60_000 / 1000:06.3f}Z"


def langfuse(steps=None, trace="t"):
    kinds = {"llm": "GENERATION", "chain": "SPAN"}
    observations = [
        {
            "id": id,
            "traceId": trace,
            "parentObservationId": parent,
            "name": id,
            "startTime": _time(n),
        }
        | {
            "type": kinds.get(kind, kind.upper()),
            "input": json.dumps(sent),
            "output": json.dumps(said),
        }
        for n, (id, parent, kind, sent, said) in _spans(steps)
    ]
    return [{"trace": {"id": trace, "input": None, "output": None}, "observations": observations}]


def langfuse_observations(steps=None, trace="t"):
    return langfuse(steps, trace)[0]["observations"]


def langsmith(steps=None, trace="t"):
    def ends(kind, sent, said):
        if kind == "llm":
            return {"inputs": {"messages": [sent]}, "outputs": {"choices": [{"message": said}]}}
        key = "documents" if kind == "retriever" else "output"
        return {"inputs": sent, "outputs": said if isinstance(said, dict) else {key: said}}

    return [
        {
            "id": trace + id,
            "parent_run_id": parent and trace + parent,
            "trace_id": trace,
            "name": id,
        }
        | {"run_type": kind, "session_id": "project", "start_time": _time(n)}
        | ends(kind, sent, said)
        for n, (id, parent, kind, sent, said) in _spans(steps)
    ]


def braintrust(steps=None, trace="t"):
    scorer = [
        ("grade", "root", "score", "?", 1),
        ("judge", "grade", "llm", SENT, "A judge's words."),
    ]
    rows = [
        {
            "span_id": id,
            "root_span_id": trace,
            "span_parents": parent and [parent],
            "_xact_id": "10",
        }
        | {"span_attributes": {"type": kind, "name": id}, "metrics": {"start": n}}
        | {"input": sent, "output": said}
        for n, (id, parent, kind, sent, said) in _spans([*(steps or run()), *scorer])
    ]
    return [*rows, rows[-1] | {"_xact_id": "9", "output": "An older version."}]


def mlflow(steps=None, trace="t"):
    spans = [
        {"span_id": id, "parent_span_id": parent, "name": id, "start_time_unix_nano": n}
        | {
            "attributes": {
                f"mlflow.span{k}": json.dumps(v)
                for k, v in [("Type", kind.upper()), ("Inputs", sent), ("Outputs", said)]
            }
        }
        for n, (id, parent, kind, sent, said) in _spans(steps)
    ]
    return [{"info": {"trace_id": trace}, "data": {"spans": spans}}]


def mlflow_table(steps=None, trace="t"):
    spans = mlflow(steps, trace)[0]["data"]["spans"]
    return [{"trace_id": trace, "request": "...", "response": "Cut", "spans": json.dumps(spans)}]


def _openinference(kind, sent, said):
    attributes = {
        "input.value": json.dumps(sent),
        "output.value": said if isinstance(said, str) else json.dumps(said),
    }
    if kind == "retriever":
        attributes["retrieval.documents.0.document.content"] = said[0]["page_content"]
    for number, message in enumerate(sent if kind == "llm" else ()):
        attributes |= {f"llm.input_messages.{number}.message.{k}": v for k, v in message.items()}
    return attributes


def phoenix(steps=None, trace="t"):
    rows = [
        {"context.trace_id": trace, "context.span_id": id, "parent_id": parent, "name": id}
        | {"span_kind": kind.upper(), "start_time": _time(n)}
        | {f"attributes.{k}": v for k, v in _openinference(kind, sent, said).items()}
        for n, (id, parent, kind, sent, said) in _spans(steps)
    ]
    columns = dict.fromkeys(name for row in rows for name in row)
    return [columns | row for row in rows]


def otlp(steps=None, trace="t"):
    def span(number, id, parent, kind, sent, said):
        given = _openinference(kind, sent, said) | {"openinference.span.kind": kind.upper()}
        listed = [{"key": key, "value": {"stringValue": value}} for key, value in given.items()]
        place = {"traceId": trace, "spanId": id, "parentSpanId": parent, "name": id}
        return place | {"startTimeUnixNano": str(number), "attributes": listed}

    return [
        {"resourceSpans": [{"scopeSpans": [{"spans": [span(n, *one)]}]}]}
        for n, one in _spans(steps)
    ]


EXPORTS = {
    form.__name__: form
    for form in (
        langfuse,
        langfuse_observations,
        langsmith,
        braintrust,
        mlflow,
        mlflow_table,
        phoenix,
        otlp,
    )
}
