"""Phrases that notes, tables, screens and reports share."""

from collections.abc import Mapping
from typing import Any


def many(count: int, plural: str) -> str:
    return f"{count:,} {plural[:-1] if count == 1 else plural}"


def settings_text(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{name.replace('_', ' ')} {value}" for name, value in settings.items())
