"""Where a file is: a path on this machine, or a URI on storage that other machines reach too.

What follows a URI's host or bucket is taken as written, with no escapes, as Hadoop takes it.
"""

import os
import re

from mrtool.errors import UsageError

_URI = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+)://([^/]*)(.*)", re.DOTALL)
_SCHEMES = ("s3", "gs", "hdfs", "viewfs", "abfs", "abfss", "file")
_ALIASES = {"s3a": "s3", "s3n": "s3", "gcs": "gs"}


def is_uri(path: str) -> bool:
    return bool(_URI.match(path))


def is_remote(path: str) -> bool:
    """Whether it takes more than the operating system to reach it."""
    return is_uri(path) and parts_of(path)[0] != "file"


def parts_of(uri: str) -> tuple[str, str, str]:
    """The scheme, the host or bucket, and the rest."""
    match = _URI.match(uri)
    assert match
    scheme, host, rest = _ALIASES.get(match[1].lower(), match[1].lower()), match[2], match[3]
    if re.match(r"[^/:@]*:(?!\d+/).*@|.*\?\w+=", host + rest):
        raise UsageError(
            f"a {scheme}:// URI holds a password or options, which logs would show; "
            "give them in the environment, as with AWS_ACCESS_KEY_ID and AWS_ENDPOINT_URL"
        )
    if scheme not in _SCHEMES:
        raise UsageError(
            f"{uri} is on storage that mrtool cannot reach; "
            f"give a path, or a URI of {', '.join(_SCHEMES)}"
        )
    if scheme == "file" and host not in ("", "localhost"):
        raise UsageError(f"{uri} names a host; write it like file:///mnt/shared/orders.csv")
    return scheme, host, rest


def local_path(path: str) -> str:
    """What the operating system calls a path or a file:// URI."""
    return parts_of(path)[2] if is_uri(path) and not is_remote(path) else path


def absolute(path: str) -> str:
    """One spelling for each place, which means the same in any process."""
    if not is_remote(path):
        return "file://" * is_uri(path) + os.path.realpath(local_path(path))
    scheme, host, rest = parts_of(path)
    return f"{scheme}://{host}{rest.rstrip('/')}"
