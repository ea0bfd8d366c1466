"""Derives the light package from the full one, so that nothing is written down twice."""

import tomllib
from copy import deepcopy
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging.requirements import Requirement

ROOT = Path(__file__).resolve().parents[2]
FULL = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))


class LightMetadata(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        metadata.update({key: deepcopy(FULL["project"][key]) for key in metadata["dynamic"]})
        del metadata["optional-dependencies"]["dev"]
        # At an equal version, pip would not replace this install with a wheel of the full one.
        metadata["version"] += "+light"
        metadata["dependencies"] = [
            requirement
            for requirement in metadata["dependencies"]
            if Requirement(requirement).name not in self.config["leave-out"]
        ]


class SameFiles(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        wheel = FULL["tool"]["hatch"]["build"]["targets"]["wheel"]
        places = {package: package for package in wheel["packages"]} | wheel["force-include"]
        build_data["force_include"] = {str(ROOT / path): place for path, place in places.items()}
