"""Phrases that notes, tables, screens and reports share."""

from collections.abc import Mapping
from typing import Any

_SMALLEST_SHOWN_P = 1e-300


def format_count(count: int, plural: str) -> str:
    """Return a number and its noun, whose singular must be `plural` without its last letter.

    >>> format_count(1, "rules"), format_count(2500, "rules")
    ('1 rule', '2,500 rules')
    """
    noun = plural[:-1] if count == 1 else plural
    return f"{count:,} {noun}"


def format_p(p: float) -> str:
    """Return a p-value, or a bound if it is near the least that a float can hold.

    >>> format_p(0.00123), format_p(1e-305)
    ('1.2e-03', '<1e-300')
    """
    return f"<{_SMALLEST_SHOWN_P:g}" if p < _SMALLEST_SHOWN_P else f"{p:.1e}"


def settings_text(settings: Mapping[str, Any]) -> str:
    """Return settings as a list in words.

    >>> settings_text({"support": "1%", "max_length": 3})
    'support 1%, max length 3'
    """
    return ", ".join(f"{name.replace('_', ' ')} {value}" for name, value in settings.items())
