"""The store's files in an S3 bucket, with a copy on this machine of each that has been read."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import timedelta
from itertools import count
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO

from obstore import exceptions
from obstore.store import S3Store

from ragsynth.errors import InputError
from ragsynth.records import digest
from ragsynth.settings.secrets import scrub
from ragsynth.store.atomic import atomic
from ragsynth.store.files import Entry
from ragsynth.store.lease import Lease
from ragsynth.store.machine import cache_folder

_AT_ONCE = 16  # downloads
_IN_MEMORY = 4 << 20  # bytes; a larger file waits for its upload on disk
_REMEDIES = {
    "NoSuchBucket": "The bucket does not exist. Create it, or check its name.",
    "AccessDenied|InvalidAccessKeyId|SignatureDoesNotMatch|ExpiredToken|Forbidden": (
        "Access is denied. Check the AWS credentials, and what they may do in this bucket."
    ),
    "[Rr]edirect|AuthorizationHeaderMalformed": "It is in another region. Set AWS_REGION to that.",
    "error sending request|timed out": "The server cannot be reached. Check AWS_ENDPOINT_URL.",
}


class BucketError(InputError, OSError):
    """It ends a run as a full disk would, and is one message anywhere else."""


class Bucket:
    def __init__(self, url: str, client: Any = None) -> None:
        self.url = url
        name, _, prefix = url.removeprefix("s3://").partition("/")
        self._prefix = prefix and f"{prefix}/"
        self._client = client or _connect(name)
        self._appended = count()

    @property
    def copies(self) -> Path:
        home = digest(self._client.config.get("endpoint"), self._client.config.get("bucket"))
        return cache_folder() / "s3" / home / self._prefix

    def under(self, folder: str) -> "Bucket":
        return Bucket(self.name_of(folder), self._client)

    def name_of(self, key: str = "") -> str:
        return f"{self.url}/{key}".removesuffix("/")

    def entry(self, key: str) -> Entry | None:
        with suppress(FileNotFoundError), self._explained(key):
            return self._entry(self._client.head(self._prefix + key))
        return None

    def entries(self, folder: str = "", *, deep: bool = False) -> list[Entry]:
        with self._explained(folder):
            if deep:
                found = self._client.list(self._prefix + folder, chunk_size=1000).collect()
            else:
                found = self._client.list_with_delimiter(self._prefix + folder)["objects"]
        # A console makes an empty object for a folder, which is listed under the folder's name.
        inside = (self._prefix + folder).removesuffix("/")
        return sorted(self._entry(each) for each in found if each["path"] != inside)

    def folders(self, folder: str = "") -> list[str]:
        with self._explained(folder):
            found = self._client.list_with_delimiter(self._prefix + folder)["common_prefixes"]
        return sorted(PurePosixPath(each).name for each in found)

    def read(self, key: str) -> bytes:
        with self._explained(key):
            return bytes(self._client.get(self._prefix + key).bytes())

    def on_disk(self, entries: Sequence[Entry]) -> list[Path]:
        paths = self._copies_of(entries)
        wanted = [pair for pair in zip(entries, paths, strict=True) if not pair[1].exists()]
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            list(pool.map(lambda pair: self._download(*pair), wanted))
        return paths

    def forget(self, entry: Entry) -> None:
        shutil.rmtree(self.copies / entry.key, ignore_errors=True)

    @contextmanager
    def writing(self, key: str, *, durable: bool = False) -> Iterator[BinaryIO]:
        file: Any
        with tempfile.SpooledTemporaryFile(_IN_MEMORY) as file:
            yield file
            is_small = file.tell() <= _IN_MEMORY
            file.seek(0)
            with self._explained(key):
                self._client.put(self._prefix + key, file.read() if is_small else file)

    def create(self, key: str, data: bytes) -> bool:
        with self._explained(key), suppress(exceptions.AlreadyExistsError):
            self._client.put(self._prefix + key, data, mode="create")
            return True
        return False

    def append(self, key: str, data: bytes) -> None:
        """An object cannot grow, so each record is one of its own."""
        path = PurePosixPath(key)
        own = str(path.with_stem(f"{path.stem}-{next(self._appended):09}"))
        with self._explained(own):
            version = self._client.put(self._prefix + own, data)["e_tag"]
        with atomic(self._copies_of([Entry(own, len(data), 0, version)])[0]) as file:
            file.write(data)

    def touch(self, key: str) -> None:
        return None

    def delete(self, keys: Iterable[str]) -> None:
        if not (keys := list(keys)):
            return
        with suppress(FileNotFoundError), self._explained():
            self._client.delete([self._prefix + key for key in keys])
        for key in keys:
            shutil.rmtree(self.copies / key, ignore_errors=True)

    def clear(self) -> None:
        self.delete(entry.key for entry in self.entries(deep=True))
        shutil.rmtree(self.copies, ignore_errors=True)

    def lock(self) -> Lease:
        return Lease(self.under("lease"))

    def _entry(self, found: Any) -> Entry:
        key, modified = found["path"].removeprefix(self._prefix), found["last_modified"].timestamp()
        return Entry(key, found["size"], modified, found["e_tag"] or str(modified))

    def _copies_of(self, entries: Sequence[Entry]) -> list[Path]:
        copies = self.copies
        return [copies / each.key / digest(each.version.strip('"')) for each in entries]

    def _download(self, entry: Entry, path: Path) -> None:
        with suppress(FileNotFoundError), self._explained(entry.key), atomic(path) as file:
            file.writelines(self._client.get(self._prefix + entry.key).stream())

    @contextmanager
    def _explained(self, key: str = "") -> Iterator[None]:
        try:
            yield
        except (exceptions.BaseError, FileNotFoundError) as error:
            said = scrub(" ".join(str(error).partition("Debug source")[0].split()))
            is_missing = isinstance(error, FileNotFoundError | exceptions.NotFoundError)
            if is_missing and "NoSuchBucket" not in said:
                raise FileNotFoundError(2, "No such object", self.name_of(key)) from None
            remedies = (remedy for sign, remedy in _REMEDIES.items() if re.search(sign, said))
            raise BucketError(f"Cannot use {self.name_of(key)}. {next(remedies, said)}") from None


def _connect(bucket: str) -> Any:
    variable = os.environ.get
    given: dict[str, Any] = {
        "endpoint": variable("AWS_ENDPOINT_URL_S3") or variable("AWS_ENDPOINT_URL"),
        "region": variable("AWS_REGION") or variable("AWS_DEFAULT_REGION"),
    }
    if not variable("AWS_ACCESS_KEY_ID"):
        given |= _by_profile_or_role(bucket, given)
    return S3Store(
        bucket,
        client_options={"allow_http": True, "timeout": timedelta(minutes=10)},
        retry_config={"max_retries": 5, "retry_timeout": timedelta(minutes=1)},
        **{name: value for name, value in given.items() if value},
    )


def _by_profile_or_role(bucket: str, given: dict[str, Any]) -> dict[str, Any]:
    """Only boto3 knows profiles and single sign-on, and it takes half a second to start."""
    import boto3
    from botocore.exceptions import BotoCoreError
    from botocore.session import get_session
    from obstore.auth.boto3 import Boto3CredentialProvider

    try:
        profile = (core := get_session()).get_scoped_config()
        session = boto3.Session(botocore_session=core, region_name=given["region"])
        provider = Boto3CredentialProvider(session, ttl=timedelta(minutes=8))
    except (BotoCoreError, ValueError):
        raise BucketError(
            f"There are no AWS credentials for s3://{bucket}. Set AWS_ACCESS_KEY_ID and "
            "AWS_SECRET_ACCESS_KEY, or AWS_PROFILE to a profile that exists."
        ) from None
    endpoint = given["endpoint"] or profile.get("endpoint_url")
    return {"credential_provider": provider, "endpoint": endpoint, "region": None}
