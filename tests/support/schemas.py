"""The results' JSON Schemas, as the binary gives them."""

TYPES = {
    dict: {"object"},
    list: {"array"},
    str: {"string"},
    bool: {"boolean"},
    int: {"integer", "number"},
    float: {"number"},
    type(None): {"null"},
}


def types_of(schema):
    return {schema["type"]} if isinstance(schema["type"], str) else set(schema["type"])


def parts_of(schema):
    """The schemas inside it, by the step that leads to each."""
    parts = {f".{name}": each for name, each in schema.get("properties", {}).items()}
    return parts | {
        step: schema[key] for key, step in (("items", "[]"), ("additionalProperties", ".*")) if key in schema
    }


def closed(schema):
    """So that a field which it does not list fails."""
    copy = {
        key: closed(each) if key in ("items", "additionalProperties") else each
        for key, each in schema.items()
    }
    if "properties" in schema:
        copy["properties"] = {name: closed(each) for name, each in schema["properties"].items()}
        copy["additionalProperties"] = False
    return copy


def mismatches(value, schema, path=""):
    """Against the closed schema. A general validator would be too slow for every result of every test."""
    if not TYPES[type(value)] & types_of(schema):
        yield f"{path} is {value!r:.40}, and not {schema['type']}"
    elif isinstance(value, list):
        for each in value:
            yield from mismatches(each, schema["items"], f"{path}[]")
    elif isinstance(value, dict) and schema.keys() & {"properties", "additionalProperties"}:
        yield from (f"{path}.{name} is absent" for name in schema.get("required", []) if name not in value)
        for name, each in value.items():
            part = schema.get("additionalProperties") or schema["properties"].get(name)
            yield from mismatches(each, part, f"{path}.{name}") if part else [
                f"{path}.{name} is not in the schema"
            ]
