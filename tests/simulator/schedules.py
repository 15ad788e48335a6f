"""When jobs run, and when all teams are judged."""

from dataclasses import dataclass
from datetime import datetime, timedelta

MINUTE, HOUR, DAY = timedelta(minutes=1), timedelta(hours=1), timedelta(days=1)
EVERY_DAY, WEEKDAYS = tuple(range(7)), tuple(range(5))

FIRST_MONDAY = datetime(2026, 3, 2)
# The odd step moves the ticks through the hours of the day.
TICKS = [FIRST_MONDAY + 2 * DAY + 7 * HOUR + number * (13 * HOUR + 47 * MINUTE) for number in range(30)]


@dataclass(frozen=True)
class Schedule:
    hours: tuple[int, ...]
    days: tuple[int, ...] = EVERY_DAY  # Monday is 0.
    minute: int = 0

    @property
    def period(self):
        """The commonest gap between two runs."""
        if len(self.hours) > 1:
            return (self.hours[1] - self.hours[0]) * HOUR
        return DAY if len(self.days) > 1 else 7 * DAY

    @property
    def runs_a_day(self):
        return len(self.hours) * len(self.days) / 7

    def slots(self, start, end):
        midnight = start.replace(hour=0, minute=0, second=0)
        days = (midnight + number * DAY for number in range((end - midnight).days + 1))
        slots = (
            d + hour * HOUR + self.minute * MINUTE for d in days if d.weekday() in self.days for hour in self.hours
        )
        return [slot for slot in slots if start <= slot < end]

    def __str__(self):
        names = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
        days = {EVERY_DAY: "daily", WEEKDAYS: "weekdays"}.get(self.days) or " ".join(names[day] for day in self.days)
        return f"{days} at {', '.join(f'{hour:02}:{self.minute:02}' for hour in self.hours)}"


def clock(moment):
    return f"{moment:%a %m-%d %H:%M}"
