"""The error that the simulator raises on purpose."""


class SpecError(ValueError):
    """A cluster, a job or a setting cannot be used. The message names the place, and a remedy."""
