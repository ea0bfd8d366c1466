"""These tests run on a folder and on moto. TEST_S3_URL names another server on loopback."""

import os
import uuid
from contextlib import nullcontext
from pathlib import Path

import boto3
import pytest

from ragsynth.settings.places import place_of
from ragsynth.store.store import Store
from tests.support.s3_server import s3_server


@pytest.fixture(scope="session")
def s3_url():
    given = os.environ.get("TEST_S3_URL")
    with nullcontext(given) if given else s3_server() as url:
        yield url


@pytest.fixture
def bucket(s3_url, loopback_only, monkeypatch, tmp_path):
    """The URL of a new bucket."""
    monkeypatch.setenv("AWS_ENDPOINT_URL", s3_url)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "machine"))
    boto3.Session().client("s3").create_bucket(Bucket=(name := uuid.uuid4().hex))
    return f"s3://{name}"


@pytest.fixture(params=["folder", "bucket"])
def outputs(request, monkeypatch, tmp_path):
    """The store that the commands use. Ask for it before any fixture that fills it."""
    place = str(tmp_path / "outputs")
    if request.param == "bucket":
        place = f"{request.getfixturevalue('bucket')}/team/history"
    monkeypatch.setenv("RAGSYNTH_OUTPUTS", place)
    return place


@pytest.fixture
def files(outputs):
    return Store(place_of(outputs)).files


@pytest.fixture
def put(files):
    def write(key, data, into=files):
        with into.writing(key) as file:
            file.write(data)

    return write


@pytest.fixture
def copy_in(put):
    def copy(folder, **into):
        for path in (path for path in Path(folder).rglob("*") if path.is_file()):
            put(path.relative_to(folder).as_posix(), path.read_bytes(), **into)

    return copy
