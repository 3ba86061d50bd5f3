"""A trial, in the one shape that every registry format and site protocol is read into."""

from typing import Literal

from pydantic import Field

from vouchline_contracts.model import Model, content_digest

RECRUITING = "RECRUITING"

TimeUnit = Literal["minutes", "hours", "days", "weeks", "months", "years"]


class Duration(Model):
    amount: float
    unit: TimeUnit


class Site(Model):
    facility: str = ""
    city: str = ""
    state: str = ""
    country: str = ""
    status: str | None = None
    latitude: float | None = None
    longitude: float | None = None


class Trial(Model):
    trial_id: str
    title: str = ""
    official_title: str = ""
    summary: str = ""
    # The registry's API v2 spelling, such as RECRUITING or NOT_YET_RECRUITING.
    status: str = "UNKNOWN"
    study_type: str | None = None
    phases: tuple[str, ...] = ()
    conditions: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()
    interventions: tuple[str, ...] = ()
    criteria_text: str = ""
    sex: Literal["all", "female", "male"] = "all"
    # Eligibility goes by gender identity, so a record's sex can't settle `sex`.
    gender_based: bool = False
    # Both bounds are inclusive. An absent bound is no bound.
    minimum_age: Duration | None = None
    maximum_age: Duration | None = None
    healthy_volunteers: bool | None = None
    sites: tuple[Site, ...] = ()
    last_updated: str | None = None
    synthetic: bool = False

    @property
    def version(self) -> str:
        """Follows the content. Defaults are left out, so a new optional field changes nothing."""
        return content_digest(self.model_dump(mode="json", exclude_defaults=True))[:16]


class Near(Model):
    """Offers only trials that have a site within this distance which is itself recruiting."""

    latitude: float = Field(ge=-90, le=90)
    longitude: float = Field(ge=-180, le=180)
    km: float = Field(default=100, gt=0, le=20_000)
