"""What holds for the source as a whole."""

import ast
import subprocess
import sys
from collections import Counter

from tests.conftest import ROOT

SOURCES = [path for package in ("mrtool", "mrtool_sim") for path in (ROOT / package).rglob("*.py")]


def test_each_public_class_has_a_name_of_its_own():
    names = Counter(
        node.name
        for path in SOURCES
        for node in ast.parse(path.read_bytes()).body
        if isinstance(node, ast.ClassDef) and not node.name.startswith("_")
    )
    assert len(names) > 100
    assert [name for name, count in names.items() if count > 1] == []


def test_the_package_s_help_needs_no_scikit_learn():
    code = "import mrtool, sys; help(mrtool); sys.exit('sklearn' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
    assert b"RuleClassifier" in done.stdout
