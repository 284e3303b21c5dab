"""What a caller is told when a request fails."""

import logging
import traceback
from collections.abc import Mapping

from sqlalchemy.exc import SQLAlchemyError
from starlette.exceptions import HTTPException

logger = logging.getLogger("caims.server")


class Refusal(HTTPException):
    def __init__(
        self, status: int, code: str, message: str, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(status, message, headers)
        self.code, self.more = code, dict[str, object]()


def invalid(message: str) -> Refusal:
    return Refusal(400, "VALIDATION_ERROR", message)


def not_found(what: str) -> Refusal:
    return Refusal(404, f"{what.upper()}_NOT_FOUND", f"There is no such {what}.")


def logged(error: Exception) -> Refusal:
    """An error's own message can quote the judged text, so only its kind and place are logged."""
    if isinstance(error, SQLAlchemyError):
        logger.error("The database failed (%s).", type(getattr(error, "orig", error)).__name__)
        return Refusal(503, "DATABASE_UNAVAILABLE", "The database does not answer. Try again.")
    logger.error(
        "%s at\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
    )
    return Refusal(
        500, "INTERNAL_ERROR", "This is a bug in caims-evals. The server's log has more."
    )
