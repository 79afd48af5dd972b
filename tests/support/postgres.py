"""A real PostgreSQL server on loopback, which asks for a password."""

import os
import pwd
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import pytest

PASSWORD = "zq1@zq2/zq3%zq4?zq5:zq6&zq7"
"""It has each character that means something in a URI, between pieces that are easy to spot."""


class Server(NamedTuple):
    programs: Path
    folder: Path
    port: int

    def uri(self, password=None, database="postgres"):
        user = "ann" if password is None else f"ann:{password}"
        return f"postgresql://{user}@127.0.0.1:{self.port}/{database}"

    def run(self, sql):
        """Run statements as a superuser, and return what they print."""
        uri = self.uri(quote(PASSWORD, safe=""))
        command = [self.programs / "psql", "-XAtq", "-v", "ON_ERROR_STOP=1", "-c", sql, uri]
        return subprocess.check_output(command, text=True).strip()


def _find_programs():
    on_path = shutil.which("initdb")
    found = [on_path] if on_path else sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if not found:
        pytest.skip("PostgreSQL's server is not installed")
    return Path(found[-1]).resolve().parent


@contextmanager
def running_server():
    programs = _find_programs()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        account = {}
        if os.geteuid() == 0:  # the server refuses to run as root
            nobody = pwd.getpwnam("nobody")
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
            account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}

        def run(program, *arguments):
            command = [programs / program, "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL, **account)

        (folder / "password").write_text(PASSWORD)
        login = ["-U", "ann", "--pwfile=password", "--auth=scram-sha-256"]
        run("initdb", *login, "--no-sync", "--no-locale", "--encoding=UTF8")
        settings = f"-h 127.0.0.1 -p {port} -c unix_socket_directories='' -c fsync=off"
        run("pg_ctl", "-l", "log", "-o", settings, "start")
        try:
            yield Server(programs, folder, port)
        finally:
            run("pg_ctl", "-m", "immediate", "stop")
