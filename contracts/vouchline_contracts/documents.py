"""The contracts as JSON Schema and AsyncAPI, for programs in other languages."""

import inspect
from collections.abc import Mapping
from typing import get_args

from pydantic import BaseModel

from vouchline_contracts import events, topology
from vouchline_contracts.api import OutcomeReported
from vouchline_contracts.envelope import TYPE_PREFIX, addressee_of, event_model
from vouchline_contracts.model import Json
from vouchline_contracts.plugin import load
from vouchline_contracts.registry import Registry
from vouchline_contracts.workflows import Workflow

_DIALECT = "https://json-schema.org/draft/2020-12/schema"
_OUTCOME = "outcome.reported.v1"
# The model of each request that outside systems may send, by its subject.
Requests = Mapping[str, type[BaseModel]]


def json_schemas(registry: Registry, requests: Requests) -> dict[str, Json]:
    """By path under `contracts/`."""
    schemas = {
        **{_event_path(_name_of(model)): _schema(model) for model in requests.values()},
        _event_path(_OUTCOME): _schema(OutcomeReported),
        "schemas/workflow.json": _schema(Workflow),
    }
    for name, payload in events.PAYLOADS.items():
        schema = _schema(event_model(payload))
        schema["title"] = name
        schema["properties"]["type"] = {"const": TYPE_PREFIX + name}
        schemas[_event_path(name)] = schema
    for kind in registry.artifacts:
        schemas[f"schemas/artifacts/{kind}.json"] = _schema(registry.model_of(kind))
    for plugin in registry.plugins.values():
        for name, model in plugin.schemas.items():
            schemas[f"schemas/{name}.json"] = _schema(load(model))
    return schemas


def asyncapi(requests: Requests) -> Json:
    outcome_id = {"request_id": "The request's id, or its SHA-256 if it can't be a subject's token"}
    received = {
        _name_of(model): _channel(_name_of(model), subject, model, {})
        for subject, model in requests.items()
    }
    channels = received | {
        _OUTCOME: _channel(
            _OUTCOME, topology.OUTCOME_PREFIX + "{request_id}", OutcomeReported, outcome_id
        ),
    }
    for name, payload in events.PAYLOADS.items():
        channels[name] = _log_channel(name, payload)
    return {
        "asyncapi": "3.0.0",
        "info": {"title": "Vouchline", "version": "1"},
        "defaultContentType": "application/cloudevents+json",
        "servers": {"local": {"host": "127.0.0.1:4222", "protocol": "nats"}},
        "channels": channels,
        "operations": {
            name: {
                "action": "receive" if name in received else "send",
                "channel": {"$ref": f"#/channels/{name}"},
            }
            for name in channels
        },
    }


def _name_of(request: type[BaseModel]) -> str:
    (event_type,) = get_args(request.model_fields["type"].annotation)
    return str(event_type).removeprefix(TYPE_PREFIX)


def _log_channel(name: str, payload: type[events.Payload]) -> Json:
    emitter = "coordinator" if issubclass(payload, events.Decision) else "review"
    emitter = "{role}" if issubclass(payload, events.StepReport) else emitter
    address = f"{topology.LOG_PREFIX}{emitter}.{addressee_of(payload) or '{role}'}.{name}"
    return _channel(name, address, payload, {"role": "The step's role"} if "{" in address else {})


def _channel(name: str, address: str, about: type[BaseModel], parameters: dict[str, str]) -> Json:
    message = {"name": TYPE_PREFIX + name, "payload": {"$ref": f"./{_event_path(name)}"}}
    return {
        "address": address,
        "description": inspect.getdoc(about),
        "parameters": {key: {"description": text} for key, text in parameters.items()},
        "messages": {name: message},
    }


def _event_path(name: str) -> str:
    return f"schemas/events/{name}.json"


def _schema(model: type[BaseModel]) -> Json:
    return {"$schema": _DIALECT} | model.model_json_schema()
