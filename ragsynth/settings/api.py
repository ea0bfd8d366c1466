"""[llm_api], [judge_api] and [embedder_api]: how to reach each hosted model."""

from typing import Annotated, Self

from pydantic import Field, JsonValue, model_validator

from ragsynth.settings.secrets import holds_a_credential
from ragsynth.settings.section import Section, Table

# We set these for each call, or read the reply in a way that they would break.
_OURS = ("model", "messages", "input", "response_format", "stream", "n", "api_base", "api_key")


class ApiSettings(Section):
    url: str | None = None
    key_variable: str | None = Field(None, pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")
    version: str | None = None
    options: Annotated[dict[str, JsonValue], Table] = Field(default_factory=dict)  # for litellm

    @model_validator(mode="after")
    def _storable(self) -> Self:
        if taken := [name for name in self.options if name in _OURS]:
            raise ValueError(f"'{taken[0]}' cannot be among the options")
        if holds_a_credential(self.url, self.options):
            raise ValueError("these are stored with each run, so write a secret as ${VARIABLE}")
        return self
