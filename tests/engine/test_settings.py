"""Reading settings, and who gets which."""

import re
import subprocess
import sys

import pytest

from tests.support.environment import configured
from tests.support.settings_page import settings_page
from tests.support.stack import Stack
from vouchline_deploy.environment import inherited
from vouchline_services.cli.settings import ClientSettings
from vouchline_services.review.settings import AccessSettings, HttpSettings, SignOnSettings
from vouchline_shared.errors import VouchlineError
from vouchline_shared.plugins import registry
from vouchline_shared.settings import Settings
from vouchline_workflows.screening.settings import WebhookSettings


@pytest.mark.parametrize("blank", ["", " ", "\r"])
def test_a_blank_variable_is_unset(blank):
    assert configured({"VOUCHLINE_RATE_LIMIT": blank}, AccessSettings).rate_limit == 500
    with pytest.raises(VouchlineError, match="^VOUCHLINE_HTTP_PORT is not set.$"):
        configured({"VOUCHLINE_HTTP_PORT": blank}, HttpSettings)


@pytest.mark.parametrize(
    ("settings", "given", "said"),
    [
        (AccessSettings, {"RATE_LIMIT": "hidden"}, "RATE_LIMIT should be a valid number"),
        (AccessSettings, {"RATE_LIMIT": "0"}, "RATE_LIMIT should be greater than 0."),
        (HttpSettings, {"HTTP_PORT": "70000"}, "HTTP_PORT should be less than or equal to 65535."),
        (ClientSettings, {"TOKEN": "hidden é"}, "TOKEN may hold only ASCII"),
        (SignOnSettings, {"OIDC_ISSUER": "hidden"}, "OIDC_ISSUER is set, so VOUCHLINE_OIDC_AUD"),
        (
            SignOnSettings,
            {"OIDC_ISSUER": "http://hidden.example", "OIDC_AUDIENCE": "a"},
            "OIDC_ISSUER must be an https",
        ),
        (WebhookSettings, {"WEBHOOK_URL": "http://hidden.example"}, "WEBHOOK_URL must be an https"),
        (
            WebhookSettings,
            {"WEBHOOK_URL": "https://ehr.example", "WEBHOOK_SECRET": "hidden"},
            "WEBHOOK_SECRET must be 24 bytes",
        ),
    ],
)
def test_a_bad_value_is_named_by_its_variable_and_not_repeated(settings, given, said):
    with pytest.raises(VouchlineError, match=f"^VOUCHLINE_{said}") as raised:
        configured({f"VOUCHLINE_{name}": text for name, text in given.items()}, settings)
    assert "hidden" not in str(raised.value)


def test_a_bad_value_stops_a_start_before_the_home_is_made(tmp_path):
    stack = Stack(tmp_path / "home", VOUCHLINE_REGISTRY_PER_MINUTE="fast")
    assert "VOUCHLINE_REGISTRY_PER_MINUTE" in stack.run("up", "--detach", status=2).stderr
    assert not stack.home.path.exists()


@pytest.mark.parametrize(
    ("variable", "roles"),
    [
        ("VOUCHLINE_WEBHOOK_SECRET", {"governance"}),
        ("vouchline_webhook_secret", {"governance"}),
        ("VOUCHLINE_WEBHOOK_URL", {"governance", "review"}),
        ("VOUCHLINE_FHIR_KEY", {"intake", "handover"}),
        ("VOUCHLINE_HANDOVER_LABS_TOKEN", {"handover"}),
        ("VOUCHLINE_MODEL_KEY", {"catalog", "eligibility"}),
        ("VOUCHLINE_PUBMED_KEY", {"connector"}),
        ("VOUCHLINE_OIDC_CLIENT_SECRET", {"review"}),
        ("VOUCHLINE_TOKEN", set()),
        ("VOUCHLINE_REQUESTER_URL", set()),
    ],
)
def test_a_secret_reaches_only_the_services_that_need_it(variable, roles):
    processes = (None, *registry().services)
    assert {each for each in processes if inherited({variable: "x"}, each)} == roles


def every_subclass(base):
    return [each for sub in base.__subclasses__() for each in (sub, *every_subclass(sub))]


def test_the_page_has_every_setting():
    page = settings_page()
    ours = [each for each in every_subclass(Settings) if each.__module__.startswith("vouchline_")]
    prefixes = tuple(re.findall(r"`(\w+)…` takes the same", page))
    variables = {each.variable(name) for each in ours for name in each.model_fields}
    missing = {name for name in variables if f"`{name}`" not in page}
    assert {name for name in missing if not name.startswith(prefixes)} == {"VOUCHLINE_ROLE"}


def test_help_does_not_load_the_settings_library():
    command = [sys.executable, "-X", "importtime", "-m", "vouchline_services.cli", "--help"]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "vouchline_shared.plugins" in loaded
    assert "pydantic_settings" not in loaded
