"""Reading a model's reply: exactly one object of the shape asked for, or an error."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from typing import Any

from pydantic import BaseModel, ValidationError

from ragsynth.protocols import Shape


def read_reply(text: str, shape: type[Shape]) -> Shape:
    """Raises ValueError. Broken JSON is never repaired: a repair can invent or lose a verdict."""
    found: list[Shape] = []
    problem = "it holds no complete JSON object"
    for candidate in _objects(text):
        try:
            found.append(shape.model_validate_json(json.dumps(candidate)))
        except ValidationError as error:
            first = error.errors()[0]
            problem = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    if not found:
        raise ValueError(problem)
    if any(other != found[0] for other in found):
        raise ValueError("it holds several different answers")
    return found[0]


def _schema_of(shape: type[BaseModel]) -> dict[str, Any]:
    """Strict providers want a schema self-contained and closed. Titles only cost tokens."""
    schema = shape.model_json_schema()
    definitions = schema.pop("$defs", {})

    def tidy(node: dict[str, Any]) -> dict[str, Any]:
        if "$ref" in node:
            node = definitions[node["$ref"].rpartition("/")[2]]
        node = {k: v for k, v in node.items() if k not in ("title", "description", "default")}
        if "items" in node:
            node["items"] = tidy(node["items"])
        if "properties" in node:
            node["properties"] = {name: tidy(part) for name, part in node["properties"].items()}
            node |= {"required": list(node["properties"]), "additionalProperties": False}
        return node

    return tidy(schema)


schema_of: Callable[[type[BaseModel]], dict[str, Any]] = cache(_schema_of)


def without_counts(schema: dict[str, Any]) -> dict[str, Any]:
    """The reply is still held to its counts when it is read."""
    parts = schema["properties"].items()
    plain = {
        name: {k: v for k, v in part.items() if not k.endswith("Items")} for name, part in parts
    }
    return schema | {"properties": plain}


def _objects(text: str) -> Iterator[Any]:
    """Returns the outermost JSON objects that stand after the model's thinking."""
    decoder = json.JSONDecoder(strict=False)
    objects: list[Any] = []
    thinking = False
    at = 0
    while at < len(text):
        if text.startswith("<think>", at):
            thinking = True
        elif text.startswith("</think>", at):  # some servers leave out the opening tag
            thinking, objects = False, []
        elif text[at] == "{" and not thinking:
            with suppress(ValueError, RecursionError):
                value, at = decoder.raw_decode(text, at)
                objects.append(value)
                continue
        at += 1
    return iter(objects)
