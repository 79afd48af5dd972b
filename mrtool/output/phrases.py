"""Phrases that notes, tables, screens and reports share."""

from collections.abc import Mapping
from typing import Any


def format_count(count: int, plural: str) -> str:
    """Return a number and its noun, whose singular must be `plural` without its last letter.

    >>> format_count(1, "rules"), format_count(2500, "rules")
    ('1 rule', '2,500 rules')
    """
    noun = plural[:-1] if count == 1 else plural
    return f"{count:,} {noun}"


def settings_text(settings: Mapping[str, Any]) -> str:
    """Return settings as a list in words.

    >>> settings_text({"support": "1%", "max_length": 3})
    'support 1%, max length 3'
    """
    return ", ".join(f"{name.replace('_', ' ')} {value}" for name, value in settings.items())
