"""When a GPU's memory is too full for one more program."""

_CONTEXT = 1536  # MiB: a driver's context, and the part that the driver reserves


def is_full(used: int, total: int) -> bool:
    """In MiB."""
    return total - used < max(total / 10, min(total / 2, _CONTEXT))
