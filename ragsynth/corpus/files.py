"""Finds a corpus's files, and opens those that are within its bounds and limits."""

import io
import os
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ragsynth.corpus.parsed import BadDocument
from ragsynth.errors import InputError
from ragsynth.progress import log
from ragsynth.settings.corpus import CorpusSettings

MB = 1_000_000
_LITTER = {"__macosx", "thumbs.db", "desktop.ini"}
_OLE = b"\xd0\xcf\x11\xe0"  # the container of Office 97 files, and of encrypted newer ones


def find_files(folder: Path, ignore: Sequence[Path]) -> Iterator[Path]:
    """Yields links and closed folders too, so that they are listed as skipped."""
    for path in sorted(folder.iterdir(), key=lambda path: path.name):
        if path.name.startswith((".", "~$")) or path.name.lower() in _LITTER or path in ignore:
            continue
        if not path.is_symlink() and path.is_dir() and os.access(path, os.R_OK | os.X_OK):
            yield from find_files(path, ignore)
        else:
            yield path


def selected(found: list[Path], root: Path, settings: CorpusSettings) -> list[Path]:
    """Returns the files that `include` names and `exclude` does not."""
    names = {p: p.relative_to(root).as_posix().lower() + "/" * p.is_dir() for p in found}
    kept = set(names.values())
    for setting, patterns in (("include", settings.include), ("exclude", settings.exclude)):
        if not (patterns and kept):
            continue
        matched = _matching(patterns, kept, setting)
        kept = matched if setting == "include" else kept - matched
        if not kept:
            raise InputError(
                f"The setting corpus.{setting} = {list(patterns)} leaves no file in {root}. "
                "Patterns are matched against paths within that folder, such as "
                f"{found[0].relative_to(root).as_posix()!r}. Change or remove them."
            )
        for pattern in patterns:
            if not _matching([pattern.removeprefix("!")], names.values(), setting):
                log.warning("The pattern %r of corpus.%s matches no file.", pattern, setting)
    return [path for path in found if names[path] in kept]


def _matching(patterns: Sequence[str], names: Iterable[str], setting: str) -> set[str]:
    from pathspec import PathSpec  # the light install lacks it

    lines = [re.sub(r"^(!?)\./", r"\1/", p.lower().replace("\\", "/")) for p in patterns]
    try:
        return set(map(str, PathSpec.from_lines("gitignore", lines).match_files(names)))
    except (ValueError, re.error) as error:
        raise InputError(f"The setting corpus.{setting} has a bad pattern: {error}.") from None


def check_place(path: Path, root: Path) -> None:
    if path.is_symlink():
        if not Path(os.path.realpath(path)).is_relative_to(root):
            raise BadDocument("It is a link out of the corpus. Copy its target into the corpus.")
        if not path.is_file():
            raise BadDocument("It is a link to a folder or to nothing. Remove the link.")
    if path.is_dir():
        raise BadDocument("The folder cannot be opened. Check its permissions.")
    if not path.is_file():
        raise BadDocument("It is not a regular file. Move it out of the corpus.")


def load(path: Path, settings: CorpusSettings) -> bytes:
    try:
        size = path.stat().st_size
        if size > settings.max_file_mb * MB:
            raise BadDocument(
                f"At {size / MB:,.1f} MB it is over the limit of {settings.max_file_mb:g} MB. "
                "Split it, or raise corpus.max_file_mb."
            )
        if not size:
            raise BadDocument("It is empty. Fill it or remove it.")
        return path.read_bytes()
    except OSError as error:
        raise BadDocument(f"It cannot be opened ({error.strerror}). Check its access.") from None


def check_archive(data: bytes, settings: CorpusSettings) -> None:
    """The stated sizes can be trusted, since zipfile never unpacks a member past its own."""
    if data.startswith(_OLE):
        raise BadDocument(
            "It is encrypted, or an old Office file under a new name. "
            "Save a copy in the current format, with no password."
        )
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
    if any(member.flag_bits & 1 for member in members):
        raise BadDocument("It is encrypted. Save a copy with no password.")
    size = sum(member.file_size for member in members)
    if size > settings.max_unpacked_mb * MB:
        raise BadDocument(
            f"It unpacks to {size / MB:,.1f} MB, over the limit of "
            f"{settings.max_unpacked_mb:g} MB. Split it, or raise corpus.max_unpacked_mb."
        )
