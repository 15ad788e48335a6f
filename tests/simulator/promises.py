"""Whether the team keeps what it has promised in meta.ledger: a table's greatest age, and its deadline."""

from datetime import timedelta

from simulator.margins import TO_THE_MINUTE
from simulator.schedules import DAY, WEEK, clock, midnight_before
from simulator.verdicts import Doubt, Finding, Sort

DEADLINE_KEY = "revenue"


class Promises:
    """Only teams with one production make promises, so a table is known by its key."""

    def __init__(self, max_ages, deadline):
        self.max_ages, self.deadline = max_ages, deadline
        self.built_at = {}
        self.data_as_of = {}  # When the oldest table that a table was built from was itself built.
        self._as_of_by_id = {}
        self.stops = []  # The start and end of each planned stop of all jobs.

    def built(self, project, node, at):
        if node.kind in ("table", "incremental"):
            # A pinned release reads a renamed table under its old name.
            read_ids = {key: project.id_of(project.by_key[key]) for key in node.parents if key in self.data_as_of}
            inputs = [self._as_of_by_id.get(unique_id, self.data_as_of[key]) for key, unique_id in read_ids.items()]
            self.built_at[node.key] = at
            self.data_as_of[node.key] = self._as_of_by_id[project.id_of(node)] = min([at, *inputs])

    def findings(self, now, site):
        found = [self._too_old(key, now, site) for key in self.max_ages if key in self.built_at]
        if self.deadline and DEADLINE_KEY in self.data_as_of:
            found.append(self._missed_deadline(now, site))
        return [finding for finding in found if finding]

    def _too_old(self, key, now, site):
        """A planned stop does not age a table. A team may also let the age start afresh after the stop."""
        built_at, max_age = self.built_at[key], self.max_ages[key]
        stops = [(max(start, built_at), min(end, now)) for start, end in self.stops if start < now and end > built_at]
        stopped_for = sum((end - start for start, end in stops), timedelta(0))
        if now - built_at - stopped_for < max_age - TO_THE_MINUTE:
            return None
        counts_from = max([built_at, *(end for _, end in stops)])
        doubt = None if now - counts_from > max_age + TO_THE_MINUTE else Doubt.NEARLY_ON_TIME
        return Finding(key, f"older than promised, built {clock(built_at)}", doubt, Sort.LATE, site, built_at + max_age)

    def _missed_deadline(self, now, site):
        """Data built since midnight is certainly that day's. Data from before yesterday's deadline certainly is not."""
        deadlines = self.deadline.slots(now - 3 * WEEK, now)
        due_at = max(at for at in deadlines if not any(start <= at < end for start, end in self.stops))
        as_of = self.data_as_of[DEADLINE_KEY]
        if as_of >= midnight_before(due_at, self.deadline.zone):
            return None
        doubt = None
        if as_of > due_at - DAY - TO_THE_MINUTE or now - due_at < TO_THE_MINUTE:
            doubt = Doubt.NEARLY_ON_TIME
        if any(due_at < start < now for start, _ in self.stops):
            doubt = Doubt.OVERTAKEN
        text = f"not ready by {clock(due_at)}, with data as of {clock(as_of)}"
        return Finding(DEADLINE_KEY, text, doubt, Sort.LATE, site, due_at)
