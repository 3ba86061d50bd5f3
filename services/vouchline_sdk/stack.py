"""For a command that starts or reaches the stack on this machine."""

from vouchline_deploy.credentials import Credentials
from vouchline_deploy.local.home import Home
from vouchline_deploy.local.ports import is_free
from vouchline_services.cli.stack import DEFAULT_PORT, is_running, serve_until_stopped
from vouchline_services.cli.tokens import sign_in_link

__all__ = [
    "Credentials", "DEFAULT_PORT", "Home", "is_free", "is_running", "serve_until_stopped",
    "sign_in_link",
]  # fmt: skip
