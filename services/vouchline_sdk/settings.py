"""For what a site may set. A role lists its subclasses of `Settings` under `settings`."""

from vouchline_shared.settings import Settings, Token
from vouchline_shared.sources.origins import ApiRoot, Url, Urls

__all__ = ["ApiRoot", "Settings", "Token", "Url", "Urls"]
