"""What a caller is told when a request fails."""

from collections.abc import Mapping

from starlette.exceptions import HTTPException


class Refusal(HTTPException):
    def __init__(
        self, status: int, code: str, message: str, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(status, message, headers)
        self.code = code


def invalid(message: str) -> Refusal:
    return Refusal(400, "VALIDATION_ERROR", message)


def not_found(what: str) -> Refusal:
    return Refusal(404, f"{what.upper()}_NOT_FOUND", f"There is no such {what}.")
