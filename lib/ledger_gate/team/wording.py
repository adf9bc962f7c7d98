"""Phrases that the laptop and the fleet view share."""

_UNITS = ((86_400, "days"), (3600, "hours"), (60, "minutes"))


def spelled(seconds: float) -> str:
    for size, unit in _UNITS:
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds:.0f} s"


def clock_problem(error: float) -> str:
    way = "ahead" if error > 0 else "behind"
    return f"the clock is {spelled(abs(error))} {way}; the server corrects its records' times"
