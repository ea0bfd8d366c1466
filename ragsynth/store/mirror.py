"""Users' own files in a bucket, copied to this machine to be read."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ragsynth.errors import InputError
from ragsynth.settings.places import place_of
from ragsynth.store.files import Entry, Files
from ragsynth.store.machine import cache_folder


@contextmanager
def mirrored(url: str, *, largest: float, without: str = "") -> Iterator[Path]:
    """Yields a file or a folder. An object over `largest` bytes is only given its size."""
    files, entries, is_one = _found(url)
    entries = [
        e for e in entries if not (without and files.name_of(e.key).startswith(f"{without}/"))
    ]
    wanted = [each for each in entries if each.size <= largest]
    copies = dict(zip(wanted, files.on_disk(wanted), strict=True))
    with tempfile.TemporaryDirectory(dir=cache_folder()) as folder:
        # What cannot be fetched is the empty object that a console makes for a folder.
        for each in (each for each in entries if each not in copies or copies[each].exists()):
            (path := Path(folder, each.key)).parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as file:
                file.truncate(each.size)
            if each in copies:
                shutil.copyfile(copies[each], path)
        yield Path(folder, entries[0].key if is_one else "")


def local_files(given: Path | str, since: float | None = None) -> list[Path]:
    """With `since`, a URL may be a prefix, and stands for the objects written from then on."""
    if isinstance(place := place_of(given), Path):
        return [place]
    files, entries, is_one = _found(place)
    if not is_one:
        if since is None:
            raise InputError(f"{place} is a prefix. Name one object.")
        entries = [each for each in entries if each.modified >= since and each.size]
    named = []
    # A reader goes by a file's extension, and a message shows its name.
    for each, copy in zip(entries, files.on_disk(entries), strict=True):
        named.append(copy.with_name(f"{copy.name}.named") / Path(each.key).name)
        if not named[-1].exists():
            named[-1].parent.mkdir(exist_ok=True)
            named[-1].hardlink_to(copy)
    return named


def _found(url: str) -> tuple[Files, list[Entry], bool]:
    from ragsynth.store.bucket import Bucket

    whole = Bucket(url)
    if entries := whole.entries(deep=True):
        folders = {str(above) for each in entries for above in Path(each.key).parents}
        return whole, [each for each in entries if each.key not in folders], False
    above, _, name = url.rpartition("/")
    if url.count("/") > 2 and (entry := (parent := Bucket(above)).entry(name)):
        return parent, [entry], True
    raise InputError(f"There is nothing at {url}. Check the URL.")
