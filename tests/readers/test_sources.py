from tests.support.inputs import read, save_file


def test_a_header_longer_than_the_usual_sample(tmp_path):
    names = [f"the product with the number {n}" for n in range(3000)]
    rows = [[str(int(n == row)) for n in range(len(names))] for row in range(5)]
    path = save_file(tmp_path, "".join(",".join(row) + "\n" for row in [names, *rows]))
    assert read(path) == [[name] for name in names[:5]]
