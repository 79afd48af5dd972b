import os
import subprocess
import sys
from pathlib import Path

import pytest

# The tests use the build of the kernels that checks bounds. `make test-optimised` sets this to 0,
# and runs those marked `oracle` again on the optimised build that users get.
os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")

pytest_plugins = ["tests.support.clusters"]
ROOT = Path(__file__).parent.parent
GROCERIES = ROOT / "fixtures" / "groceries.csv"
COMMAND = [sys.executable, "-m", "mrtool"]


def pytest_sessionstart():
    """This runs before any worker starts, so that the kernels are compiled only once."""
    from mrtool.jit import compile_missing

    compile_missing(everything=True)


@pytest.fixture(scope="session")
def shared():
    folder = Path(os.environ.get("MRTOOL_SHARED", ROOT.parent / "shared"))
    if not folder.is_dir():
        pytest.skip("the public data is not at hand; MRTOOL_SHARED names its folder")
    return folder


@pytest.fixture
def cli(tmp_path):
    """Run the command in tmp_path. It must end with `status`, and leave no scratch behind."""
    scratch = tmp_path / ".scratch"
    scratch.mkdir()

    def run(*arguments, stdin=b"", status=0, env=None, **options):
        done = subprocess.run(
            [*COMMAND, *map(str, arguments)],
            input=stdin,
            capture_output=True,
            cwd=tmp_path,
            env=os.environ | {"TMPDIR": str(scratch)} | (env or {}),
            timeout=120,
            **options,
        )
        done.stderr = done.stderr.decode()
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        assert not list(scratch.iterdir())
        return done

    return run
