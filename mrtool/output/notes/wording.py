"""Phrases for notes."""


def many(count: int, plural: str) -> str:
    return f"{count:,} {plural[:-1] if count == 1 else plural}"
