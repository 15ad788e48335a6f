"""A team's whole history from its seed, and its story in words."""

from collections import defaultdict
from typing import NamedTuple

from simulator.distractions import possible_distractions
from simulator.incidents import possible_incidents
from simulator.schedules import DAY, FIRST_MONDAY, MINUTE, clock
from simulator.team import make_team
from simulator.world import Event, World


class History(NamedTuple):
    seed: int
    project: str
    is_wrapped: bool
    setup: list[str]
    events: list[Event]
    verdicts: dict  # By tick.

    def story(self, until):
        events = (event for event in self.events if event.at <= until)
        return [*self.setup, *(line for event in events for line in _lines(event))]


def simulate(seed, *, is_calm=False):
    """Play out the team's days. In a calm history there are distractions, but no incidents."""
    team = make_team(seed)
    setup, world = team.describe(), World(team)
    random = world.random
    # The first runs are left alone, so that there is a production to judge.
    first_slot = min(job.schedule.slots(team.start, team.end)[0] for job in team.jobs)
    begin = max(first_slot + DAY, FIRST_MONDAY)
    days = (team.end - begin) / DAY
    distractions = random.sample(possible_distractions(team), random.randint(1, 4))
    incidents = random.sample(possible_incidents(team), max(1, round(days / random.uniform(2.5, 5))))
    # An incident that changes a source or a condition must not overlap with itself.
    for process in [*distractions, *([] if is_calm else dict.fromkeys(incidents))]:
        world.start(process(world), begin + int(random.uniform(0, days - 2) * 24 * 60) * MINUTE)
    world.play()
    return History(seed, team.project.name, team.is_wrapped, setup, world.events, world.verdicts)


def folder_name(run):
    return f"{run.started_at:%m%d-%H%M%S}-{run.schema}-{run.argv[1]}"


def _lines(event):
    if not (run := event.run):
        return [f"{clock(event.at)}  * {event.text}"]
    label = f", loaded as {event.label}" if event.label else ""
    death = f", died of {run.died_of}" if run.died_of else ""
    lines = [f"{clock(run.started_at)}  {event.text}: {' '.join(run.argv)} -> exit {run.exit_code}{death}"]
    lines[0] += f" [{run.schema}{label}{'' if run.nodes or run.results else ', no node'}]"
    by_status = defaultdict(list)
    for result in run.results:
        by_status["ok" if result.status in ("success", "pass") else result.status].append(result.node.key)
    if by_status and (run.exit_code or run.is_retry or "warn" in by_status):
        lines.append(" " * 21 + "; ".join(f"{status}: {', '.join(keys)}" for status, keys in by_status.items()))
    return lines
