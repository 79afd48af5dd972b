"""Where a file is: a path on this machine, or a URI on storage that other machines reach too.

What follows a URI's host or bucket is taken as written, with no escapes, as Hadoop takes it.
"""

import os
import re
from typing import NamedTuple

from mrtool.errors import UsageError

_URI = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+)://([^/]*)(.*)", re.DOTALL)
_PASSWORD = re.compile(r"[^/:@]*:(?!\d+/).*@")  # user:password@host, but not host:port/a@b
_QUERY_OPTION = re.compile(r".*\?\w+=")
_SCHEMES = ("s3", "gs", "hdfs", "viewfs", "abfs", "abfss", "file")
_SCHEME_ALIASES = {"s3a": "s3", "s3n": "s3", "gcs": "gs"}


class UriParts(NamedTuple):
    """A URI, taken apart. For an object store, the host is the bucket."""

    scheme: str
    host: str
    path: str


def is_uri(path: str) -> bool:
    """Tell whether a path starts with a scheme, such as s3:// or file://."""
    return _URI.match(path) is not None


def is_remote(path: str) -> bool:
    """Tell whether a path is a URI that the operating system cannot open by itself."""
    return is_uri(path) and split_uri(path).scheme != "file"


def split_uri(uri: str) -> UriParts:
    """Take a URI apart, and refuse one that mrtool cannot or should not use.

    >>> split_uri("S3A://shop/orders/2026.csv")
    UriParts(scheme='s3', host='shop', path='/orders/2026.csv')
    """
    match = _URI.match(uri)
    assert match
    scheme, host, path = match.groups()
    scheme = _SCHEME_ALIASES.get(scheme.lower(), scheme.lower())
    if _PASSWORD.match(host + path) or _QUERY_OPTION.match(host + path):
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
    return UriParts(scheme, host, path)


def local_path(path: str) -> str:
    """Return the operating system's path for a file:// URI, and anything else unchanged."""
    if is_uri(path) and not is_remote(path):
        return split_uri(path).path
    return path


def absolute(path: str) -> str:
    """Return the one spelling of a place, which means the same in any process.

    >>> absolute("s3a://shop/orders/")
    's3://shop/orders'
    """
    if is_remote(path):
        uri = split_uri(path)
        return f"{uri.scheme}://{uri.host}{uri.path.rstrip('/')}"
    real_path = os.path.realpath(local_path(path))
    # The scheme stays, since it is how a user says that all machines mount the folder.
    return f"file://{real_path}" if is_uri(path) else real_path
