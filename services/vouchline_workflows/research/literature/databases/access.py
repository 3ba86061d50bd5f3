"""Where each database is, and with what key it is asked."""

from collections.abc import Mapping
from dataclasses import dataclass

import httpx

from vouchline_contracts.views.literature import Database
from vouchline_shared.sources.transport import Fields, Request
from vouchline_workflows.research.settings import LiteratureSettings

_NAMES = {
    "pubmed": "PubMed",
    "europepmc": "Europe PMC",
    "crossref": "Crossref",
    "openalex": "OpenAlex",
}
_HEADERS = {"User-Agent": "Vouchline (literature review)"}


@dataclass(frozen=True, repr=False)
class Access:
    """A key travels in a header or a form, because addresses get logged."""

    name: str
    url: httpx.URL
    url_setting: str
    key: str
    key_setting: str
    contact: str

    @classmethod
    def to(cls, database: Database, settings: LiteratureSettings) -> "Access":
        url, key = f"{database}_url", f"{database}_key"
        secret = getattr(settings, key, None)
        return cls(
            name=_NAMES[database],
            url=getattr(settings, url),
            url_setting=settings.variable(url),
            key=secret.get_secret_value() if secret else "",
            key_setting=settings.variable(key) if hasattr(settings, key) else "",
            contact=settings.contact_email,
        )

    def get(self, path: str, parameters: Mapping[str, str], key_header: str = "") -> Request:
        url = httpx.URL(f"{self.url}{path}", params=_given(parameters))
        credentials = _fixed({key_header: f"Bearer {self.key}"}) if self.key else None
        return Request(url, _HEADERS, credentials=credentials)

    def post(self, path: str, form: Mapping[str, str]) -> Request:
        return Request(self.url.join(path), _HEADERS, "POST", form=_fixed(_given(form)))

    def explained(self, code: str) -> str:
        """A clause that says what went wrong and what to do."""
        if code in ("unauthorized", "forbidden", "rate_limited") and self.key_setting:
            if not self.key:
                return f"{self.name} turned the request down without a key; set {self.key_setting}"
            if code != "rate_limited":
                return f"{self.name} refused the key; check {self.key_setting}"
        if code == "too_fast":
            return f"{self.name} asked for fewer requests from this address; try again later"
        if code == "bad_request":
            also = f", and {self.key_setting}" if self.key else ""
            return f"{self.name} didn't accept the request; check the query's syntax{also}"
        if code == "refused":
            return f"{self.name} refused the request; shorten the query, or ask for access"
        cause = code.replace("_", " ")
        return f"{self.name} gave no answer ({cause}); check the network and {self.url_setting}"


def _given(parameters: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in parameters.items() if value}


def _fixed(values: Mapping[str, str]) -> Fields:
    async def fields() -> Mapping[str, str]:
        return values

    return fields
