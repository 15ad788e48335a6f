"""The stages of `stages.py`, each with its version and its tables. Opening a ledger reads this, and not the rules."""

from typing import NamedTuple


class Stage(NamedTuple):
    name: str
    # Raise it whenever the stage would store other rows for the same evidence. An upgrade then runs it again.
    version: int
    # The folders of sql/derived/ that hold its tables.
    subjects: tuple[str, ...]

    @property
    def stamp(self) -> str:
        return f"{self.name} {self.version}"


# Each has a refresh.sql, which may read the tables of those before it.
FOLLOWED_IN_SQL = (
    *("links", "runs", "endings", "standings", "checks", "catalogs", "edits", "owners"),
    *("costs", "coverage", "volumes", "watch", "spans"),
)
# These also read the commands, which are worked out in between.
FOLLOWED_AFTER_COMMANDS = ("jobs", "promises", "paths")
IDENTIFY = Stage("identify", 1, ("declarations", "invocations"))
FOLLOW = Stage("follow", 1, (*FOLLOWED_IN_SQL, *FOLLOWED_AFTER_COMMANDS, "places"))
JUDGE = Stage("judge", 1, ("problems",))
STAGES = (IDENTIFY, FOLLOW, JUDGE)
