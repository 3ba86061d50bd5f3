"""What programs outside the project rely on, and which changes to it would break them."""

from tests.support.generated import nats_requests
from vouchline_contracts.documents import asyncapi, json_schemas
from vouchline_services.cli.app import build_app
from vouchline_services.review.http.api import create_api
from vouchline_shared.plugins import registry

_LOWER_LIMITS = ("minimum", "exclusiveMinimum", "minLength", "minItems")
_UPPER_LIMITS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems")


def current_interface():
    return {
        "schemas": json_schemas(registry(), nats_requests()),
        "channels": {
            name: each["address"] for name, each in asyncapi(nats_requests())["channels"].items()
        },
        "openapi": create_api(None).openapi(),
        "commands": sorted(commands()),
    }


def breaks(released, current):
    """Each way in which `current` lets down a program written against `released`."""
    found = [f"{each}: removed" for each in released["commands"] if each not in current["commands"]]
    for name, address in released["channels"].items():
        if current["channels"].get(name) != address:
            found.append(f"{name}: no longer on {address}")
    for name, old in released["schemas"].items():
        found += schema_breaks(old, current["schemas"].get(name), name)
    old_api, new_api = _operations(released["openapi"]), _operations(current["openapi"])
    for name, old in old_api.items():
        found += schema_breaks(old, new_api.get(name), name)
    return found


def schema_breaks(old, new, place):
    if new is None:
        return [f"{place}: removed"]
    return list(_Comparison(old, new).compare(old, new, place))


class _Comparison:
    """What was valid stays valid, and what was always there stays there. Additions are free."""

    def __init__(self, old_root, new_root):
        self._roots = old_root, new_root
        # By pair of references. A pair that is being compared has found nothing yet.
        self._found = {}

    def compare(self, old, new, place):
        pair = (old.get("$ref"), new.get("$ref"))
        if pair == (None, None):
            return self._compare(old, new, place)
        key = (pair[0] or id(old), pair[1] or id(new))
        if key not in self._found:
            self._found[key] = []
            self._found[key] = self._compare(*map(_resolved, (old, new), self._roots), "")
        return [place + each for each in self._found[key]]

    def _compare(self, old, new, place):
        if (choices := _choices(old)) != [old]:
            return [each for choice in choices for each in self.compare(choice, new, place)]
        if (choices := _choices(new)) != [new]:
            return min((self.compare(old, choice, place) for choice in choices), key=len)
        found = [f"{place}: {each}" for each in _narrowings(old, new)]
        for name, schema in old.get("properties", {}).items():
            if name in new.get("properties", {}):
                found += self.compare(schema, new["properties"][name], f"{place}.{name}")
            else:
                found.append(f"{place}.{name}: removed")
        for key in ("items", "additionalProperties"):
            if isinstance(old.get(key), dict) and isinstance(new.get(key), dict):
                found += self.compare(old[key], new[key], f"{place}[]")
        return found


def _narrowings(old, new):
    for key in ("type", "format", "pattern"):
        if key in new and new[key] != old.get(key):
            yield f"{key} changed"
    if (values := _values(new)) is not None and not {*(_values(old) or ["any"])} <= {*values}:
        yield "values removed"
    for name in sorted({*old.get("required", ())} ^ {*new.get("required", ())}):
        has_default = "default" in new.get("properties", {}).get(name, {})
        if name in new.get("required", ()) or not has_default:
            yield f"whether {name} is required changed"
    for key in (*_LOWER_LIMITS, *_UPPER_LIMITS):
        sign = 1 if key in _LOWER_LIMITS else -1
        if key in new and (key not in old or sign * (new[key] - old[key]) > 0):
            yield f"{key} tightened"
    if new.get("additionalProperties") is False and old.get("additionalProperties") is not False:
        yield "other fields are now refused"


def _values(schema):
    return [schema["const"]] if "const" in schema else schema.get("enum")


def _choices(schema):
    return schema.get("anyOf") or schema.get("oneOf") or [schema]


def _resolved(schema, root):
    if "$ref" not in schema:
        return schema
    for name in schema["$ref"].split("/")[1:]:
        root = root[name]
    return root


def _operations(openapi):
    """Each route's parameters, body and answers, as schemas."""
    found = {}
    for path, methods in openapi["paths"].items():
        for method, operation in methods.items():
            parameters = operation.get("parameters", ())
            parts = {
                "parameters": {
                    "properties": {each["name"]: each["schema"] for each in parameters},
                    "required": [each["name"] for each in parameters if each.get("required")],
                }
            }
            contents = {"body": operation.get("requestBody", {})} | operation["responses"]
            for name, part in contents.items():
                for media_type, content in part.get("content", {}).items():
                    parts[f"{name} {media_type}"] = content["schema"]
            for name, schema in parts.items():
                found[f"{method} {path} {name}"] = schema | {"components": openapi["components"]}
    return found


def commands():
    """Each command, and each with every flag and choice that it takes."""
    app = build_app(loaded=True)
    everywhere = [*app.help_flags, *_flags(app.meta)]

    def below(command, words):
        yield words
        yield from (f"{words} {flag}" for flag in (*everywhere, *_flags(command)))
        for name in command:
            if name not in app.help_flags:
                yield from below(command[name], f"{words} {name}")

    return below(app, "vouchline")


def _flags(command):
    arguments = command.assemble_argument_collection() if command.default_command else ()
    for argument in arguments:
        for name in (each for each in argument.parameter.name if each.startswith("-")):
            yield name
            yield from (f"{name} {choice}" for choice in argument.get_choices() or ())
