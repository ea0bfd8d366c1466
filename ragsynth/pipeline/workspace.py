"""The files that `init` hands out."""

import shutil
from pathlib import Path

_PARTS = ("ragsynth.toml", "prefect.yaml", "flows", "corpora")
_IGNORED = "# The store holds the text of your documents.\noutputs/\n.env\n__pycache__/\n"


def templates() -> Path:
    """A wheel carries them inside the package; a checkout has them at its root."""
    package = Path(__file__).parents[1]
    return package / "workspace" if (package / "workspace").is_dir() else package.parent


def write_workspace(folder: Path) -> tuple[list[Path], list[Path]]:
    """Returns the files written, and those left alone because they were there already."""
    root = templates()
    sources = [path for part in _PARTS for path in (root / part, *sorted((root / part).rglob("*")))]
    written, kept = [], []
    for source in sources:
        if source.is_file() and "__pycache__" not in source.parts:
            target = folder / source.relative_to(root)
            if target.exists():
                kept.append(target)
            else:
                target.parent.mkdir(parents=True, exist_ok=True)
                written.append(Path(shutil.copyfile(source, target)))
    if (ignore := folder / ".gitignore").exists():
        kept.append(ignore)
    else:
        ignore.write_text(_IGNORED, encoding="utf-8")
        written.append(ignore)
    return written, kept
