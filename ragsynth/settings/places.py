"""A place is a path on this machine, or an s3:// URL."""

import re
from pathlib import Path
from typing import Annotated, Any, TypeAlias

from pydantic import PlainSerializer, PlainValidator

from ragsynth.errors import InputError

Place: TypeAlias = Path | str
# A URL that has been through a Path has lost a slash.
_URL = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+):(?:[/\\]{1,2}|$)(.*)", re.DOTALL)


def place_of(given: Path | str) -> Place:
    """Returns a URL as text, and anything else as a Path."""
    if not (url := _URL.fullmatch(str(given))):
        return Path(given)
    if url[1].lower() != "s3":
        raise InputError(
            f"{url[1]}:// is not supported. Give a path on this machine, or s3://BUCKET/PREFIX."
        )
    parts = [part for part in url[2].replace("\\", "/").split("/") if part]
    if not parts or not re.fullmatch(r"[\w.-]+", parts[0], re.ASCII) or {".", ".."} & set(parts):
        raise InputError("An s3 URL is written s3://BUCKET/PREFIX, with no login and no '..'.")
    return f"s3://{'/'.join(parts)}"


def whole_name(given: Path | str) -> str:
    return str(place.resolve() if isinstance(place := place_of(given), Path) else place)


def require_local(path: Path) -> None:
    """Else a URL would become a folder named after its scheme."""
    if url := _URL.fullmatch(str(path)):
        raise InputError(f"Cannot write to {url[1]}://{url[2]}. Name a file on this machine.")


def _checked(value: Any) -> Place:
    if not isinstance(value, Path | str):
        raise ValueError("it must be a folder, or s3://BUCKET/PREFIX")
    return place_of(value)


PlaceSetting = Annotated[Place, PlainValidator(_checked), PlainSerializer(str)]
