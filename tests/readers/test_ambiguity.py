import pickle

from mrtool.readers.ambiguity import AmbiguousInputError


def test_a_choice_is_a_command_line():
    error = pickle.loads(pickle.dumps(AmbiguousInputError("odd", {"for x": ["--sheet", "a b"]})))
    assert str(error) == "odd; for x, add `sheet='a b'`"
    assert error.lines(["mrtool", "init"]) == ["odd.", "For x, run:", "mrtool init --sheet 'a b'"]
    assert error.lines(["mrtool", "mine", "--", "-a"])[-1] == "mrtool mine --sheet 'a b' -- -a"
