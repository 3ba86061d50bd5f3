"""What a plugin declares. Importing this is cheap, so every command may."""

from vouchline_contracts.plugin import Artifact, Command, Grants, Packages, Permission, Plugin, Role
from vouchline_shared.errors import InputError

__all__ = [
    "Artifact", "Command", "Grants", "InputError", "Packages", "Permission", "Plugin", "Role",
]  # fmt: skip
