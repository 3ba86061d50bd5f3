"""What a server's CapabilityStatement says that it serves."""

from vouchline_clinical.fhir.shapes import extension
from vouchline_contracts.model import Json
from vouchline_shared.inputs.shapes import mappings, string


class Capabilities:
    def __init__(self, statement: Json) -> None:
        self._rest = [
            each for each in mappings(statement.get("rest")) if each.get("mode") != "client"
        ]
        self._interactions = {
            string(resource.get("type")): {
                string(each.get("code")) for each in mappings(resource.get("interaction"))
            }
            for rest in self._rest
            for resource in mappings(rest.get("resource"))
        }

    def lists(self, kind: str) -> bool:
        """A statement without any type rules none out."""
        return not self._interactions or kind in self._interactions

    def searches(self, kind: str) -> bool:
        return self.lists(kind) and "search-type" in (
            self._interactions.get(kind) or {"search-type"}
        )

    def token_endpoint(self) -> str:
        """Where servers named it before there was a well-known address."""
        for rest in self._rest:
            uris = extension(rest.get("security"), "/oauth-uris")
            token = uris and extension(uris[1], "token")
            if token and (link := string(token[1].get("valueUri"))):
                return link
        return ""
