"""Asks the system under test, which is an HTTP endpoint or a Python function."""

from ragsynth.target.asking import open_target, probe

__all__ = ["open_target", "probe"]
