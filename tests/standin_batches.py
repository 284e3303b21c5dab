"""The stand-in's batch routes. Every reply is built from the SDK's own type, so it has that shape.

Results come back in reverse order. ``hold`` keeps batches running, ``expires`` picks the
requests that never get an answer, ``cancel`` cancels every batch, and ``queue_tokens`` is OpenAI's
limit on the input that may wait.
"""

import json
import re
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email import message_from_bytes

ROUTE = re.compile(r"(get|post) /v1/(messages/batches|batches|files)(?:/(\w+))?(/\w+)?")


@dataclass
class Batch:
    requests: list[dict]
    results: dict[str, tuple | None] = field(default_factory=dict)
    """The status and body for each id, or None if it expired."""
    queued_tokens: int = 0
    is_over_limit: bool = False


class Batches:
    def __init__(self):
        self.made: dict[str, Batch] = {}
        self.hold = self.cancel = False
        self.queue_tokens, self.states_limit = None, True
        self.expires = lambda body: False
        self.polls = 0
        self._files: dict[str, bytes] = {}

    @property
    def sizes(self):
        return [len(batch.requests) for batch in self.made.values()]

    async def serve(self, route, raw, url, answer):
        """``answer`` gives the reply that a request would get alone."""
        method, kind, name, tail = ROUTE.fullmatch(route).groups()
        anthropic = kind == "messages/batches"
        if kind == "files" and method == "post":
            return self._upload(raw)
        if kind == "files":
            return 200, self._files[name].decode()
        if method == "post":
            body = json.loads(raw)
            lines = [] if anthropic else self._files[body["input_file_id"]].splitlines()
            batch = Batch(body["requests"] if anthropic else [json.loads(line) for line in lines])
            ids = [request["custom_id"] for request in batch.requests]
            if len(set(ids)) < len(ids) or not all(re.fullmatch(r"[\w-]{1,64}", i) for i in ids):
                return 400, {"error": {"type": "invalid_request_error", "message": "custom_id"}}
            batch.queued_tokens = sum(
                len(str(one.get("body", {}).get("messages"))) // 4 for one in batch.requests
            )
            waiting = sum(one.queued_tokens for one in (batch, *self.made.values()))
            if self.queue_tokens and waiting > self.queue_tokens:
                batch.is_over_limit, batch.queued_tokens = True, 0
            for request in reversed(batch.requests * (not batch.is_over_limit)):
                asked = request["params" if anthropic else "body"]
                reply = (
                    None if self.cancel or self.expires(asked) else await answer(anthropic, asked)
                )
                batch.results[request["custom_id"]] = reply
            self.made[name := f"batch_{len(self.made)}"] = batch
        elif name not in self.made:
            return 404, {"error": {"type": "not_found_error", "message": name}}
        self.polls += method == "get"
        ended = method == "get" and not self.hold
        self.made[name].queued_tokens *= not ended
        if tail:
            return 200, self._anthropic_results(self.made[name])
        return 200, self._anthropic(name, ended, url) if anthropic else self._openai(name, ended)

    def _upload(self, raw):
        from openai.types import FileObject

        boundary = raw.partition(b"\r\n")[0][2:]
        form = message_from_bytes(
            b"Content-Type: multipart/mixed; boundary=%s\r\n\r\n%s" % (boundary, raw)
        )
        content = next(p for p in form.get_payload() if p.get_filename()).get_payload(decode=True)
        self._files[name := f"file_{len(self._files)}"] = content
        fixed = {"object": "file", "purpose": "batch", "status": "processed", "created_at": 0}
        return 200, FileObject(id=name, bytes=len(content), filename=name, **fixed).to_dict()

    def _anthropic(self, name, ended, url):
        from anthropic.types.messages import MessageBatch

        counts = dict.fromkeys(["canceled", "errored", "expired", "processing", "succeeded"], 0)
        return MessageBatch(
            id=name,
            type="message_batch",
            created_at=datetime.now(UTC),
            expires_at=datetime.now(UTC),
            processing_status="ended" if ended else "in_progress",
            request_counts=counts,
            results_url=f"{url}/v1/messages/batches/{name}/results" if ended else None,
        ).to_dict(mode="json")

    def _anthropic_results(self, batch):
        from anthropic.types.messages import MessageBatchIndividualResponse as Line

        def result(reply):
            if reply is None:
                return {"type": "canceled" if self.cancel else "expired"}
            if reply[0] == 200:
                return {"type": "succeeded", "message": reply[1]}
            return {"type": "errored", "error": reply[1]}

        lines = (Line(custom_id=key, result=result(r)) for key, r in batch.results.items())
        return "".join(line.to_json(indent=None) + "\n" for line in lines)

    def _openai(self, name, ended):
        from openai.types import Batch as State

        files = {}
        for key, reply in self.made[name].results.items() if ended else ():
            line = {"id": "batch_req", "custom_id": key, "response": None, "error": None}
            if reply is None:
                line["error"] = {"code": "batch_expired", "message": "Not run in time."}
            else:
                line["response"] = {"status_code": reply[0], "request_id": "req", "body": reply[1]}
            kind = "output" if reply and reply[0] == 200 else "error"
            files.setdefault(kind, []).append(json.dumps(line, ensure_ascii=False) + "\n")
        self._files |= {f"{name}_{kind}": "".join(lines).encode() for kind, lines in files.items()}
        status = "expired" if None in self.made[name].results.values() else "completed"
        status, errors = "cancelled" if self.cancel else status, None
        if self.made[name].is_over_limit:
            limit = f" Limit: {self.queue_tokens:,} enqueued tokens." * self.states_limit
            error = {
                "code": "token_limit_exceeded",
                "message": f"Enqueued token limit reached.{limit}",
            }
            status, errors = "failed", {"data": [error]}
        return State(
            id=name,
            object="batch",
            endpoint="/v1/chat/completions",
            completion_window="24h",
            created_at=int(time.time()),
            input_file_id="file",
            status=status if ended else "in_progress",
            errors=errors if ended else None,
            **{f"{kind}_file_id": f"{name}_{kind}" for kind in files},
        ).to_dict()
