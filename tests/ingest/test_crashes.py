"""After a kill or a full disk each invocation is wholly in or wholly out. scripts/test-soak kills 200 times."""

import random
import resource
import subprocess

import pytest

from support.crashes import Trial


@pytest.fixture(scope="module")
def trial(tmp_path_factory):
    return Trial(tmp_path_factory.mktemp("trial"))


@pytest.mark.parametrize("seed", range(3))
def test_a_killed_load_is_completed_by_a_rerun(trial, seed):
    trial.kill_and_recover(random.Random(seed).uniform(0.5, 1))


def test_a_full_disk_is_a_plain_error_and_a_rerun_completes_the_load(trial, db):
    def full_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))

    failed = subprocess.run(trial.command(db), preexec_fn=full_disk, capture_output=True, text=True, check=False)

    assert (failed.returncode, failed.stderr.count("\n")) == (1, 1)
    assert failed.stderr.startswith(f"error: {db}: ")
    assert 0 < trial.check_and_recover(db) < 6
