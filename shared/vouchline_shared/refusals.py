"""Why the front door says no."""

from http import HTTPStatus


class Refusal(Exception):
    """The detail goes to the caller alone. Only the code is ever logged."""

    def __init__(self, status: HTTPStatus, code: str, detail: str) -> None:
        super().__init__(code)
        self.status = status
        self.code = code
        self.detail = detail


def invalid(code: str, detail: str) -> Refusal:
    return Refusal(HTTPStatus.UNPROCESSABLE_ENTITY, code, detail)


def conflict(code: str, detail: str) -> Refusal:
    return Refusal(HTTPStatus.CONFLICT, code, detail)


def not_found(code: str, detail: str) -> Refusal:
    return Refusal(HTTPStatus.NOT_FOUND, code, detail)


def forbidden(code: str, detail: str) -> Refusal:
    return Refusal(HTTPStatus.FORBIDDEN, code, detail)


def out_of_scope(what: str) -> Refusal:
    return forbidden("out_of_scope", f"This token is limited to other {what}.")


def gone() -> Refusal:
    detail = "This run ended long ago, and its state was pruned. The audit may still explain it."
    return Refusal(HTTPStatus.GONE, "pruned", detail)
