"""Settings: from flag, then RAGSYNTH_* variable, then file, then default."""

from ragsynth.settings.loading import load_settings
from ragsynth.settings.root import LOCAL, Settings

__all__ = ["LOCAL", "Settings", "load_settings"]
