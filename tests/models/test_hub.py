import pytest

from ragsynth.errors import InputError
from ragsynth.models.hub import load


def test_a_model_on_disk_is_loaded_without_the_network():
    assert load(lambda name, **options: (name, options), "a/b", dtype="auto") == (
        "a/b",
        {"local_files_only": True, "dtype": "auto"},
    )


def test_a_missing_model_is_downloaded():
    def loader(name, local_files_only=False):
        if local_files_only:
            raise OSError("not cached")
        return f"downloaded {name}"

    assert load(loader, "a/b") == "downloaded a/b"


def test_a_model_that_cannot_be_had_is_named_with_the_cause():
    def loader(name, **options):
        raise OSError("no route\nand a long story")

    with pytest.raises(InputError, match=r"a/b: no route.*HF_HOME"):
        load(loader, "a/b")
