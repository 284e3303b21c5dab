"""Anthropic's and OpenAI's batch APIs behind one interface."""

import json
import logging
import signal
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from caims_core._base.errors import CaimsError, ConfigError, ModelError
from caims_core._models.backend import Backend
from caims_core._models.backoff import retrying
from caims_core._models.hosted import HostedModel
from caims_core._models.rejections import from_body

T = TypeVar("T")
Json = dict[str, Any]
CANCELLED: Json = {"status": 499, "body": "cancelled"}
QUEUE_FULL = "token_limit_exceeded"
_ATTEMPTS = 12  # about seven minutes
_UPLOAD_SECONDS = 1800
_ANTHROPIC_STATUSES = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "rate_limit_error": 429,
}


class BatchApi(ABC):
    """A result is ``{"status": ..., "body": ...}``, as if the request had been sent alone."""

    max_requests: int
    max_bytes: int

    def __init__(self, model: HostedModel) -> None:
        self.model = model

    @abstractmethod
    def entry(self, key: str, body: Json) -> Json: ...

    @abstractmethod
    def _create(self, client: Any, entries: list[bytes]) -> str: ...

    @abstractmethod
    def _has_ended(self, client: Any, batch: str) -> bool: ...

    @abstractmethod
    def _results(self, client: Any, batch: str) -> Iterator[tuple[str | None, Json]]:
        """Yield each result with its key. A key of None stands for all that have no result."""

    def submit(self, entries: list[bytes], record: Callable[[str], None]) -> None:
        """Give ``record`` the new batch's id, even if the user presses Ctrl-C meanwhile."""

        def work(client: Any) -> None:
            with _uninterrupted():
                record(self._create(client, entries))

        # After a timeout or a lost line the batch may exist, and a second would be paid for too.
        self._call(work, lambda error: error.kind in ("rate_limit", "server_error", "unreachable"))

    def collect(self, batch: str, keep: Callable[[str | None, Json], None]) -> bool:
        """Pass on a batch's results and return True, or return False if it is still running."""

        def work(client: Any) -> bool:
            try:
                if not self._has_ended(client, batch):
                    return False
                for key, result in self._results(client, batch):
                    keep(key, result)
            except Exception as error:
                if getattr(error, "status_code", None) != 404:  # gone, so it is all sent again
                    raise
            return True

        return self._call(work, lambda error: error.retryable or error.kind == "bad_response")

    def error(self, result: Json) -> CaimsError:
        if result == CANCELLED:
            return cancelled()
        return from_body(self.model.name, result["status"], result["body"], self.model.advice)

    def _call(self, work: Callable[[Any], T], retry: Callable[[ModelError], bool]) -> T:
        def attempt() -> T:
            with self.model.client(_UPLOAD_SECONDS) as client:
                return work(client)

        def attempts_for(error: BaseException) -> int:
            return _ATTEMPTS if isinstance(error, ModelError) and retry(error) else 1

        try:
            result = retrying(attempts_for)(attempt)
        except ModelError as error:
            raise ConfigError(
                f"The batch API of {self.model.name} failed: {error} Run the command again: "
                "batches that were recorded are picked up."
            ) from None
        return result


class AnthropicBatches(BatchApi):
    max_requests, max_bytes = 100_000, 250_000_000

    def entry(self, key: str, body: Json) -> Json:
        for block in body.get("system", ()):
            if "cache_control" in block:  # a batch's requests can be far more than minutes apart
                block["cache_control"] |= {"ttl": "1h"}
        return {"custom_id": key, "params": body}

    def _create(self, client: Any, entries: list[bytes]) -> str:
        requests = [json.loads(entry) for entry in entries]
        return str(client.messages.batches.create(requests=requests, timeout=_UPLOAD_SECONDS).id)

    def _has_ended(self, client: Any, batch: str) -> bool:
        return bool(client.messages.batches.retrieve(batch).processing_status == "ended")

    def _results(self, client: Any, batch: str) -> Iterator[tuple[str | None, Json]]:
        for line in client.messages.batches.results(batch):
            if line.result.type == "succeeded":
                yield line.custom_id, {"status": 200, "body": line.result.message.to_dict()}
            elif line.result.type == "errored":
                status = _ANTHROPIC_STATUSES.get(line.result.error.error.type, 500)
                yield line.custom_id, {"status": status, "body": line.result.error.to_dict()}
            elif line.result.type == "canceled":
                yield line.custom_id, CANCELLED


class OpenAIBatches(BatchApi):
    max_requests, max_bytes = 50_000, 195_000_000
    _ROUTE = "/v1/chat/completions"

    def entry(self, key: str, body: Json) -> Json:
        return {"custom_id": key, "method": "POST", "url": self._ROUTE, "body": body}

    def _create(self, client: Any, entries: list[bytes]) -> str:
        lines = ("caims.jsonl", b"\n".join(entries) + b"\n")
        file = client.files.create(file=lines, purpose="batch", timeout=_UPLOAD_SECONDS)
        options = {"endpoint": self._ROUTE, "completion_window": "24h"}
        return str(client.batches.create(input_file_id=file.id, **options).id)

    def _has_ended(self, client: Any, batch: str) -> bool:
        return client.batches.retrieve(batch).status in (
            "completed",
            "failed",
            "expired",
            "cancelled",
        )

    def _results(self, client: Any, batch: str) -> Iterator[tuple[str | None, Json]]:
        state = client.batches.retrieve(batch)
        if state.status == "failed" and state.errors and state.errors.data:
            error = state.errors.data[0]
            status = 429 if error.code == QUEUE_FULL else 400
            yield None, {"status": status, "body": error.to_dict()}
        if state.status == "cancelled":
            yield None, CANCELLED
        for file in filter(None, (state.output_file_id, state.error_file_id)):
            with client.files.with_streaming_response.content(file) as content:
                for line in map(json.loads, filter(bytes.strip, _lines(content.iter_bytes()))):
                    if response := line.get("response"):
                        result = {"status": response["status_code"], "body": response.get("body")}
                        yield line["custom_id"], result


def cancelled() -> ModelError:
    return ModelError("A batch was cancelled. Run again to send this row.", kind="cancelled")


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold back Ctrl-C, and a CI system's request to stop, until the end. A third one is obeyed."""
    if threading.current_thread() is not threading.main_thread():  # signals never reach others
        yield
        return
    held: list[int] = []

    def hold(number: int, frame: object) -> None:
        held.append(number)
        if len(held) > 2:
            raise KeyboardInterrupt
        logging.getLogger("caims").warning(
            "A batch is being sent. The command stops once that is recorded, so that it is not "
            "paid for twice."
        )

    before = {number: signal.signal(number, hold) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
        if held:
            signal.raise_signal(held[0])


def _lines(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Split at newlines alone. The SDK's own splitter also breaks at U+2028 inside a string."""
    rest = b""
    for chunk in chunks:
        *whole, rest = (rest + chunk).split(b"\n")
        yield from whole
    yield rest


def batch_api(model: Backend) -> BatchApi:
    if isinstance(model, HostedModel) and model.provider.has_batches:
        return (AnthropicBatches if model.provider.api == "anthropic" else OpenAIBatches)(model)
    raise ConfigError(f"{model.name} takes no batches: only anthropic/ and openai/ judges do.")
