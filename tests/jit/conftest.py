import pytest

from mrtool.jit import cache, loader


@pytest.fixture
def object_file(tmp_path, monkeypatch):
    """Return the path at which the test's package is cached, in a folder of its own."""
    path = tmp_path / "cache" / "code.o"
    path.parent.mkdir()
    monkeypatch.setattr(cache, "object_path", lambda package: path)
    return path


@pytest.fixture
def compile_source(tmp_path, monkeypatch, object_file):
    """Return a function that compiles a package with the given source to `object_file`."""
    monkeypatch.syspath_prepend(tmp_path)

    def compile_source(source):
        (tmp_path / "trial_kernels").mkdir()
        (tmp_path / "trial_kernels" / "__init__.py").write_text(source)
        loader.compile_packages(["trial_kernels"])

    return compile_source
