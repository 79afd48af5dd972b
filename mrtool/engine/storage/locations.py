"""Where a file is: a path on this machine, or a URI on storage that other machines reach too.

What follows a URI's host or bucket is taken as written, with no escapes, as Hadoop takes it.
"""

import os
import re
from typing import NamedTuple
from urllib.parse import quote, unquote_to_bytes

from mrtool.errors import UsageError

_URI = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+)://([^/]*)(.*)", re.DOTALL)
_PASSWORD = re.compile(r"[^/:@]*:(?!\d+/).*@")  # user:password@host, but not host:port/a@b
_QUERY_OPTION = re.compile(r".*\?\w+=")
_SCHEMES = ("s3", "gs", "hdfs", "viewfs", "abfs", "abfss", "file")
_SCHEME_ALIASES = {"s3a": "s3", "s3n": "s3", "gcs": "gs"}

# A password may hold any character unescaped, so only one of libpq's own options can end it.
_POSTGRES_OPTION = (
    r"[?&](?:host|hostaddr|port|dbname|user|password|passfile|options|service|replication"
    r"|(?:ssl|gss|krb|keepalives|require|oauth_|scram_|tcp_|target_|load_|min_|max_)\w*"
    r"|\w*application_name|connect_timeout|client_encoding|channel_binding)="
)
_UP_TO_OPTION = rf"(?:(?!{_POSTGRES_OPTION}).)*"
_POSTGRES_URI = re.compile(r"postgres(?:ql)?(?:\+\w+)?://", re.IGNORECASE)
_USER_PASSWORD = re.compile(rf"([^:/?]*):({_UP_TO_OPTION})@", re.DOTALL)
_SECRET_OPTION = re.compile(rf"[?&](\w*(?:password|secret))=({_UP_TO_OPTION})", re.DOTALL | re.I)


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


def scratch_folder(scratch: str | None) -> str | None:
    """Return where the driver's own temporary files go, or None for the system's folder."""
    return None if scratch is None or is_remote(scratch) else local_path(scratch)


def is_postgres(path: str) -> bool:
    """Tell whether an input is a database on a PostgreSQL server, and so no file."""
    return _POSTGRES_URI.match(path) is not None


def without_password(word: str) -> str:
    """Return a word as it may be shown: if it ends in a PostgreSQL URI, that has no password.

    >>> without_password("--test=postgres://ann:p@ss/w%rd@db/shop?password=x&sslmode=require")
    '--test=postgres://ann@db/shop?sslmode=require'
    """
    scheme = _POSTGRES_URI.search(word)
    return word[: scheme.end()] + _split_secrets(word[scheme.end() :])[0] if scheme else word


def libpq_uri(uri: str) -> str:
    """Return a PostgreSQL URI with its password escaped, so that it is never taken for a host.

    >>> libpq_uri("postgres://ann:p@ss%2F%@db/shop")
    'postgresql://ann@db/shop?password=p%40ss%2F%25'
    """
    address, secrets = _split_secrets(uri.partition("://")[2])
    for name, value in secrets:
        escaped = quote(unquote_to_bytes(os.fsencode(value)), safe="")
        address += f"{'&' if '?' in address else '?'}{name.lower()}={escaped}"
    return f"postgresql://{address}"


def _split_secrets(address: str) -> tuple[str, list[tuple[str, str]]]:
    """Return what follows a URI's scheme without its secrets, and the name and value of each."""
    secrets = []
    if login := _USER_PASSWORD.match(address):
        secrets.append(("password", login[2]))
        address = f"{login[1]}@{address[login.end() :]}"
    if first := _SECRET_OPTION.search(address):
        secrets += _SECRET_OPTION.findall(address)
        start, rest = address[: first.start()], _SECRET_OPTION.sub("", address[first.start() :])
        address = start + (first[0][0] + rest[1:] if rest else "")
    return address, secrets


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
            f"{without_password(uri)} is on storage that mrtool cannot reach; "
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
