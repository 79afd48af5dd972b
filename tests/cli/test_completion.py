import os
import subprocess
import sys
from pathlib import Path

import pytest

from mrtool.cli.completion import install_completion
from mrtool.cli.program import program


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("cl", "classify"),
        ("classify p", "predict"),
        ("mine --alg", "--algorithm"),
        ("mine --target c", "closed"),
        ("init --format j", "json"),
        ("mine --sort lev", "leverage"),
        ("recommend --format par", "parquet"),
        ("evaluate --learner b", "boosted"),
    ],
)
def test_bash_completes(typed, offered):
    script = f"""
        eval "$(mrtool --show-completion; true)"
        COMP_WORDS=(mrtool {typed}) COMP_CWORD={len(typed.split())}
        _mrtool_completion mrtool && echo "${{COMPREPLY[@]}}"
    """
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-c", script], capture_output=True, text=True, env=os.environ | {"PATH": path}
    )
    assert (done.stdout, done.stderr) == (f"{offered}\n", "")


@pytest.mark.parametrize(("shell", "startup"), [("bash", ".bashrc"), ("zsh", ".zshrc")])
def test_installing_twice_adds_one_line_and_keeps_the_others(tmp_path, monkeypatch, shell, startup):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / startup).write_bytes(b"alias tea=caf\xe9")
    scripts = {install_completion(program, shell) for _ in range(2)}
    [script] = scripts
    assert "_MRTOOL_COMPLETE" in script.read_text()
    own, added = (tmp_path / startup).read_bytes().splitlines()
    assert own == b"alias tea=caf\xe9"
    assert script.parent.name.encode() in added


def test_fish_needs_only_the_script(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    script = install_completion(program, "fish")
    assert script == tmp_path / ".config/fish/completions/mrtool.fish"
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [script]
