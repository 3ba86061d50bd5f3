"""The files that are made from the code. `./run generate` writes them, and a test compares."""

import json

from tests.support.data import REPOSITORY
from tests.support.settings_page import PAGE, settings_page
from vouchline_contracts.documents import asyncapi, json_schemas
from vouchline_deploy.compose import compose_file
from vouchline_services.review.extension import extensions
from vouchline_services.review.http.api import create_api
from vouchline_shared.plugins import registry, use


def nats_requests():
    return {subject: one.model for each in extensions() for subject, one in each.requests.items()}


def generated_files():
    requests = nats_requests()
    documents = json_schemas(registry(), requests)
    documents |= {"asyncapi.json": asyncapi(requests), "openapi.json": create_api(None).openapi()}
    files = {
        REPOSITORY / "contracts" / name: json.dumps(document, indent=2, ensure_ascii=False) + "\n"
        for name, document in documents.items()
    }
    return files | {REPOSITORY / "docker-compose.yml": compose_file(), PAGE: settings_page()}


if __name__ == "__main__":
    use(())
    for path, content in generated_files().items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content, "utf-8")
