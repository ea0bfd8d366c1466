"""Defines what every table of settings has in common."""

import json
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def _split(value: Any) -> Any:
    if isinstance(value, str):
        return [name.strip() for name in value.split(",") if name.strip()]
    return value


def _pairs(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if value.lstrip().startswith("{"):
        return json.loads(value)
    pairs = [item.partition("=") for item in _split(value)]
    if not all(equals for _, equals, _ in pairs):
        raise ValueError("write it as key=value,key=value")
    return {key.strip(): item.strip() for key, _, item in pairs}


# Flags and variables are strings: these let them stand for a list ("a,b") or a table ("a=1,b=2").
Names = Annotated[tuple[str, ...], BeforeValidator(_split)]
Table = BeforeValidator(_pairs)
