"""The simulator's own checks. They load nothing."""

import subprocess
import sys
from collections import Counter
from pathlib import Path

from simulator.commands import Command
from simulator.engine import Conditions, Signal, invoke
from simulator.history import simulate
from simulator.project import shop
from simulator.schedules import FIRST_MONDAY, HOUR, TICKS
from simulator.truth import Truth
from simulator.verdicts import EITHER, MUST_FAIL, MUST_PASS, Doubt

NIGHTLY = ("nightly", 0)


def test_broken_and_healthy_steps_are_both_common_and_doubtful_ones_are_few():
    verdicts = [verdict for seed in range(200) for verdict in simulate(seed).verdicts.values()]
    answers = Counter(verdict.answer for verdict in verdicts)

    assert answers[MUST_FAIL] > 0.2 * len(verdicts)
    assert answers[MUST_PASS] > 0.5 * len(verdicts)
    assert answers[EITHER] < 0.12 * len(verdicts)
    assert {finding.doubt for verdict in verdicts for finding in verdict.findings} == {None, *Doubt}


def test_nothing_is_broken_in_a_history_without_incidents():
    answers = {verdict.answer for seed in range(100) for verdict in simulate(seed, is_calm=True).verdicts.values()}

    assert MUST_FAIL not in answers


def test_a_history_depends_only_on_its_seed_and_imports_nothing_of_the_product():
    script = (
        "import sys; sys.modules['dbt_ledger'] = None\n"
        "import simulator.artifacts\n"
        "from simulator.history import simulate\n"
        "from simulator.schedules import TICKS\n"
        "print([simulate(seed).story(TICKS[-1]) for seed in range(19, -1, -1)][::-1])"
    )
    tests = Path(__file__).parents[1]
    done = subprocess.run([sys.executable, "-c", script], cwd=tests, capture_output=True, text=True, check=True)

    assert done.stdout.strip() == str([simulate(seed).story(TICKS[-1]) for seed in range(20)])


class Night:
    """Commands an hour apart, each answered with the truth after it."""

    def __init__(self, *, is_wrapped):
        self.truth, self.now, self.last = Truth(is_wrapped), FIRST_MONDAY, None

    def after(self, command, step=None, signal=None, retry_of=None, **conditions):
        self.now += HOUR
        conditions = Conditions(**conditions)
        self.last = invoke(shop("shop"), command, "analytics", self.now, conditions, signal=signal, retry_of=retry_of)
        self.truth.record(self.last, step)
        return self.truth.verdict(self.last.finished_at, conditions, []).answer


def test_mending_a_model_alone_leaves_what_it_blocked_unbuilt():
    night = Night(is_wrapped=False)

    assert night.after(Command("build"), NIGHTLY, erroring={"orders"}) == MUST_FAIL
    assert night.after(Command("run", ("orders",))) == MUST_FAIL
    assert night.after(Command("build", ("orders+",))) == MUST_PASS


def test_a_green_retry_does_not_mend_a_cancelled_run():
    night = Night(is_wrapped=False)

    assert night.after(Command("build"), NIGHTLY, Signal("SIGINT", 3)) == MUST_FAIL
    assert night.after(Command("build"), retry_of=night.last) == MUST_FAIL
    assert night.last.exit_code == 0
    assert night.after(Command("build", ("customers+",))) == MUST_PASS


def test_a_parse_error_must_be_noticed_only_by_the_wrapper():
    wrapped, plain = Night(is_wrapped=True), Night(is_wrapped=False)

    assert plain.after(Command("build"), NIGHTLY, parse_error=True) == EITHER
    assert wrapped.after(Command("build"), NIGHTLY, parse_error=True) == MUST_FAIL
    assert wrapped.after(Command("build", ("orders",))) == MUST_FAIL
    assert wrapped.after(Command("build"), NIGHTLY) == MUST_PASS
