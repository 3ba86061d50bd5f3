"""What a site may set for studies and literature reviews."""

import re

import httpx
from pydantic import Field, field_validator

from vouchline_sdk.settings import Settings, Token
from vouchline_shared.sources.origins import ApiRoot, Urls

_ARCHIVES = (
    *("ftp.ncbi.nlm.nih.gov", "www.ncbi.nlm.nih.gov"),
    *("ftp.ebi.ac.uk", "www.ebi.ac.uk", "zenodo.org"),
)


class DownloadSettings(Settings):
    """Downloads for studies"""

    download_origins: Urls = Field(
        tuple(httpx.URL(f"https://{host}") for host in _ARCHIVES),
        description="The origins that files may come from, with commas between.",
    )


class LiteratureSettings(Settings):
    """Literature databases"""

    contact_email: str = Field("", description="It is given to the databases that ask for one.")
    pubmed_url: ApiRoot = Field(
        httpx.URL("https://eutils.ncbi.nlm.nih.gov/entrez/eutils"), description="PubMed's API."
    )
    pubmed_key: Token | None = Field(None, description="A key for PubMed.")
    europepmc_url: ApiRoot = Field(
        httpx.URL("https://www.ebi.ac.uk/europepmc/webservices/rest"),
        description="Europe PMC's API.",
    )
    crossref_url: ApiRoot = Field(
        httpx.URL("https://api.crossref.org"), description="Crossref's API."
    )
    crossref_key: Token | None = Field(None, description="A key for Crossref.")
    openalex_url: ApiRoot = Field(
        httpx.URL("https://api.openalex.org"), description="OpenAlex's API."
    )
    openalex_key: Token | None = Field(None, description="A key for OpenAlex.")

    @field_validator("contact_email")
    @classmethod
    def _is_an_address(cls, written: str) -> str:
        if written and not re.fullmatch(r"[^@\s]+@[^@\s]+", written):
            raise ValueError("must be an e-mail address")
        return written
