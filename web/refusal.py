"""The error of a request that is turned down."""

from http import HTTPStatus

from ..common.errors import InputError


class RefusalError(InputError):
    """Its message is for the person at the page, so it holds nothing that she may not know."""

    def __init__(self, status: HTTPStatus, message: str) -> None:
        super().__init__(message)
        self.status = status
