"""Plugins as an outside package would declare them. The folder above goes on the path."""

from pathlib import Path

from pydantic import SecretStr

from vouchline_contracts.model import Model
from vouchline_contracts.plugin import Artifact, Plugin, Role
from vouchline_sdk.settings import Settings


class Count(Model):
    words: int


class TallySettings(Settings):
    tally_key: SecretStr | None = None


async def serve(service):
    from vouchline_shared.work.worker import work

    await service.pool.execute("INSERT INTO starts (role) VALUES ($1)", service.role)
    await work(service, {})


PLUGIN = Plugin(
    name="tally",
    # SQL reserves this word.
    roles=(
        Role(
            name="order",
            serve=serve,
            writes=("count",),
            own_tables="SELECT, INSERT",
            settings=(TallySettings,),
        ),
    ),
    artifacts={"count": Artifact(Count)},
    migrations=Path(__file__).with_name("migrations"),
    site_folders={"word_lists": None},
)
SECOND = Plugin(name="second", migrations=Path(__file__).with_name("second"))
WRONG = Plugin(name="wrong", roles=(Role(name="Idle", serve=serve),))
UNFINISHED = Plugin(name="unfinished", roles=(Role(name="idle", serve="tally:nothing"),))
