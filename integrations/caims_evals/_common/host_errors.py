"""Finds the provider's error inside whatever a host's own model raises."""

from collections.abc import Iterator

from tenacity import RetryError

from caims_core import CaimsError, ModelError
from caims_core._models import Advice, connection_failure, from_status, redact, timed_out


def causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__


def from_host(error: Exception, name: str, host: str, seconds: float) -> CaimsError:
    chain = list(causes(error))
    for cause in reversed(chain):
        if isinstance(getattr(cause, "status_code", None), int):
            return from_status(name, cause, Advice(f"Check the key that {host} reads for it."))
    for cause in chain:
        if "Timeout" in type(cause).__name__:
            return timed_out(seconds)
        if type(cause).__name__ == "APIConnectionError":
            return connection_failure(cause)
    return ModelError(
        redact(f"{type(chain[-1]).__name__}: {chain[-1]}")[:400],
        kind="model_error",
        retryable=isinstance(error, RetryError),  # the host took it to be transient
    )
