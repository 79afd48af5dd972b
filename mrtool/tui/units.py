"""Counts, sizes and times in few characters."""


def format_short_count(count: int) -> str:
    """Return a count in at most six characters.

    >>> [format_short_count(count) for count in (99_999, 123_456, 999_600, 2_500_000_000)]
    ['99,999', '123k', '1M', '2.5G']
    """
    for power, suffix in ((12, "T"), (9, "G"), (6, "M")):
        if count >= 0.9995 * 10**power:
            return f"{count / 10**power:.3g}{suffix}"
    return f"{count:,}" if count < 100_000 else f"{count / 1000:.0f}k"


def format_short_size(size_bytes: int) -> str:
    """Return a size in the units of --memory.

    >>> [format_short_size(size) for size in (0, 999, 1000, 3 * 2**20)]
    ['0', '999B', '0.977K', '3M']
    """
    if not size_bytes:
        return "0"
    # The next unit starts at 1,000 and not at 1,024, so that three digits are enough.
    bits = max(1, size_bytes * 1024 // 1000).bit_length() - 1
    power = min(4, bits // 10)
    return f"{size_bytes / 1024**power:.3g}{'BKMGT'[power]}"


def format_duration(seconds: float) -> str:
    """Return a time in the one or two units that suit it.

    >>> [format_duration(seconds) for seconds in (0.254, 42.4, 125, 7260)]
    ['0.25 s', '42 s', '2 m 05 s', '2 h 01 m']
    """
    if seconds < 1:
        return f"{seconds:.2f} s"
    if seconds < 10:
        return f"{seconds:.1f} s"
    if seconds < 60:
        return f"{seconds:.0f} s"
    minutes, rest = divmod(round(seconds), 60)
    if minutes < 60:
        return f"{minutes} m {rest:02} s"
    return f"{minutes // 60} h {minutes % 60:02} m"


def format_time_left(seconds: float | None, ending: str = "") -> str:
    """Return an estimate in words, or nothing if there is none. It is never under a second."""
    if seconds is None:
        return ""
    time = format_duration(seconds) if seconds >= 10 else f"{max(1, round(seconds))} s"
    return f"about {time} left{ending}"
