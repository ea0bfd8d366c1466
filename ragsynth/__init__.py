"""Tells you whether your RAG system got better or worse, and why."""

import os
from typing import TYPE_CHECKING, Any

from ragsynth.errors import InputError, RagsynthError, Stopped

if TYPE_CHECKING:
    from ragsynth.api import build, compare, evaluate, score, sql

__all__ = ["InputError", "RagsynthError", "Stopped", "build", "compare", "evaluate", "score", "sql"]

# Our dependencies call home unless they find these before they are imported.
for _name, _value in {
    "DO_NOT_TRACK": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LITELLM_LOCAL_AUTOROUTER_PRESETS": "True",
    "LITELLM_LOCAL_BLOG_POSTS": "True",
    "LITELLM_LOCAL_POLICY_TEMPLATES": "True",
}.items():
    os.environ.setdefault(_name, _value)


def __getattr__(name: str) -> Any:
    """The API imports pandas, which the command line should not wait for."""
    if name not in __all__:
        raise AttributeError(f"module 'ragsynth' has no attribute '{name}'")
    from ragsynth import api

    return getattr(api, name)
