"""The simulator against measurements. `make validation` writes docs/internals/validation.md."""


def table(headings, rows):
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def error(found, real):
    return found / real - 1 if real else float(found != 0)
