"""A file of rules for the explorer to open."""

import pytest

import mrtool
from tests.conftest import GROCERIES
from tests.support.screens import OPTIONS


@pytest.fixture(scope="session")
def rules(tmp_path_factory):
    path = tmp_path_factory.mktemp("screens") / "rules.csv"
    mrtool.mine(GROCERIES, **OPTIONS, output=path)
    return path
