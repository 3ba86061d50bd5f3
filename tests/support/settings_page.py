"""Makes docs/reference/settings.md from the settings classes."""

from tests.support.data import REPOSITORY
from vouchline_clinical.site_terms import TermsSettings
from vouchline_deploy.environment import settings_of, variables_of
from vouchline_deploy.local.programs import LauncherSettings
from vouchline_services.cli.settings import ClientSettings
from vouchline_services.review.settings import HttpSettings, StackSettings
from vouchline_shared.plugins import registry
from vouchline_shared.settings import DatabaseSettings, NatsSettings, ServiceSettings, TrustSettings
from vouchline_shared.telemetry import TraceSettings
from vouchline_workflows.screening.settings import IndexSettings, RequesterSettings

PAGE = REPOSITORY / "docs" / "reference" / "settings.md"
# Besides those that plugins declare for their roles.
FOR_ANY_PROCESS = (
    *(ClientSettings, RequesterSettings, TrustSettings),
    *(LauncherSettings, TraceSettings, TermsSettings),
)
FOR_DEPLOYMENTS = (
    *(NatsSettings, DatabaseSettings, ServiceSettings),
    *(HttpSettings, StackSettings, IndexSettings),
)
_OPENING = """\
<!-- Made by `./run generate` from the settings classes. Edit those instead. -->

# Settings

Settings are environment variables. Set them for the command that starts the stack:

```sh
VOUCHLINE_RATE_LIMIT=100 vouchline up
```

An empty variable counts as unset. A bad value stops `up` with a message that names the variable.
The value of a secret is never shown.

## Commands and every service

| Variable | Default | Meaning |
|---|---|---|
| `VOUCHLINE_HOME` | The user's data folder | All state. Two homes run side by side. |
| `VOUCHLINE_CACHE` | The user's cache folder | Servers, terms, embeddings; no patient data. |
| `VOUCHLINE_PLUGINS` | | Outside plugins besides those of `up --with`, with commas between. |
| `VOUCHLINE_PYTHON` | | The Python that `./run` builds its environment with. |"""
_SINGLE = """## Single services

The launcher and Compose give each of these only to the services that are named."""
_DEPLOYED = """## Services that you start yourself

The launcher and Compose set what a service needs of these. They are for `vouchline serve`."""


def settings_page():
    declared = (each for role in registry().services for each in settings_of(role))
    parts = [_OPENING + "".join(row for each in FOR_ANY_PROCESS for row in _rows(each)), _SINGLE]
    parts += map(_section, sorted({*declared}, key=_in_order))
    parts += [_DEPLOYED, *map(_section, FOR_DEPLOYMENTS)]
    return "\n\n".join(parts) + "\n"


def _in_order(settings):
    return settings.model_config["env_prefix"], len(settings.model_fields), settings.__doc__


def _section(settings):
    first = settings.variable([*settings.model_fields][-1])
    roles = [role for role in registry().services if first in variables_of(role)]
    given = f"For {', '.join(roles)}.\n\n" if roles else ""
    if rows := "".join(_rows(settings)):
        body = f"| Variable | Default | Meaning |\n|---|---|---|{rows}"
    else:
        like = settings.__base__.model_config["env_prefix"]
        body = f"`{settings.model_config['env_prefix']}…` takes the same endings as `{like}…`."
    return f"### {settings.__doc__}\n\n{given}{body}"


def _rows(settings):
    for name, field in settings.model_fields.items():
        if name not in settings.__base__.model_fields and field.description:
            notes = [field.description, *_limits(field)]
            notes += ["It is a secret."] * ("SecretStr" in repr(field.annotation))
            yield f"\n| `{settings.variable(name)}` | {_default(field)} | {' '.join(notes)} |"


def _limits(field):
    return [f"At most {each.le}." for each in field.metadata if hasattr(each, "le")]


def _default(field):
    if field.is_required():
        return "Required"
    values = field.default if isinstance(field.default, tuple) else (field.default,)
    shown = (int(each) if isinstance(each, bool) else each for each in values)
    return ", ".join(f"`{each}`" for each in shown if each not in (None, ""))
