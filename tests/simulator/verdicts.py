"""What `check` must say at one moment, and the reasons for which it may say either."""

from collections import defaultdict
from enum import StrEnum
from typing import NamedTuple

MUST_FAIL, MUST_PASS, EITHER = "MUST_FAIL", "MUST_PASS", "EITHER"


class Doubt(StrEnum):
    # What no file reveals.
    NO_FILE = "a command died and wrote no file, under plain load"
    ONLY_A_MANIFEST = "a kill or an outage left only a manifest, under plain load"
    LOST_RESULTS = "a killed run built nodes and wrote no results"
    NOT_IN_SOURCES = "sources.json omits a check or hook that failed, under plain load"
    NEVER_STARTED = "the scheduler never started the steps after a failed one"
    SOURCE_UNCHECKED = "a source went bad after its last check"
    REMOVAL_UNSEEN = "a failing node was deleted, and nothing has executed there since"
    # What a team could call either way.
    BEHIND = "a job is more than a little behind, but not clearly overdue"
    SHORT_HISTORY = "too little history to know a rhythm"
    COVERED_JOB = "a job has stopped, but others have just done its work"
    COVERED_COMMAND = "a dead command has not run again, but none of its work is left undone"
    ONLY_A_VIEW = "a view was not rebuilt, which leaves no data stale"
    MOVED = "the schema moved, and the old one is in its days of grace"


class Finding(NamedTuple):
    """Something that is wrong. With a `doubt`, `check` need not fail for it."""

    subject: str
    text: str
    doubt: Doubt | None = None


class Verdict(NamedTuple):
    findings: tuple[Finding, ...]

    @property
    def answer(self):
        if not self.findings:
            return MUST_PASS
        return EITHER if all(finding.doubt for finding in self.findings) else MUST_FAIL

    @property
    def doubts(self):
        return sorted({finding.doubt for finding in self.findings}) if self.answer == EITHER else []

    def allows(self, fails):
        return self.answer != (MUST_PASS if fails else MUST_FAIL)

    def lines(self):
        """One line for all the subjects of which the same is said, the certain ones first."""
        subjects = defaultdict(list)
        for subject, text, doubt in sorted(self.findings, key=lambda finding: bool(finding.doubt)):
            subjects[f"{text} (either: {doubt})" if doubt else text].append(subject)
        return [f"{', '.join(names)}: {text}" for text, names in subjects.items()]
