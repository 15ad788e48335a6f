"""Ask the rules what is owed to one node after some runs, and when it was late."""

from dbt_ledger.history.jobs.past_runs import PlaceRuns
from dbt_ledger.history.jobs.schedules import Group, ended_lateness, node_schedules
from support.rules import nightly

NODE = 1
DIED = {"has_failed": True, "is_whole": False}


def frequent(first, last, request="frequent"):
    return [run for hour in range(1, 24, 4) for run in nightly(first, last, hour, request)]


def place(*runs, ends=()):
    ordered = sorted(run for some in runs for run in some)
    return PlaceRuns(ordered, ordered[0].started_at, schedule_ends=ends)


def due(runs, own=None, selecting=()):
    def selected_by(run):
        return [NODE] * (run.request in selecting)

    return {one.job: one.due_at for one in node_schedules(runs, [Group([NODE], own or runs.runs)], selected_by)}


def spells(runs):
    ended = ended_lateness(runs, [Group([NODE], runs.runs)], 0)
    return [(one.job, one.due_at, one.resolved_at.date().day, one.ending) for one in ended]
