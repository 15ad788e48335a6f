"""Write down what the artifacts lack: the command, its exit code and the commit. It loads like one more artifact."""

import shlex
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from dbt_ledger.artifacts.reading.argv import dbt_words, option
from dbt_ledger.artifacts.reading.artifact import COMMAND_SCHEMA
from dbt_ledger.artifacts.secrets.settings import withhold_from_argv
from dbt_ledger.common.errors import LedgerError
from dbt_ledger.common.json_output import to_json
from dbt_ledger.ingest.files import File, invocation_ids
from dbt_ledger.ingest.sources.target_folder import dbt_setting, project_settings


class Finished(NamedTuple):
    argv: list[str]
    started_at: datetime
    finished_at: datetime
    exit_code: int


def command_file(name: str, metadata: dict[str, Any], args: dict[str, Any], packages: list[str]) -> File:
    """Make the record of a command. `metadata` and `args` use the keys of run_results.json."""
    record = {"metadata": {"dbt_schema_version": COMMAND_SCHEMA} | metadata, "args": args, "packages": packages}
    data = to_json(record)
    return File(f"command-{name}.json", len(data), partial(bytes, data))


def command_records(command: Finished, project: Path, written: list[File]) -> list[File]:
    """Make a record for each invocation written, as a script may run dbt often. The last gets the exit code."""
    words = dbt_words(command.argv)
    metadata = {
        "invocation_started_at": command.started_at.isoformat(),
        "generated_at": command.finished_at.isoformat(),
        "env": _git_state(project),
    }
    args = {
        "invocation_command": shlex.join(withhold_from_argv(command.argv)).encode(errors="replace").decode(),
        "target": option(words, "--target", "-t") or dbt_setting("TARGET", project),
        "full_refresh": "--full-refresh" in words or "-f" in words,
        "empty": "--empty" in words,
        "sample": option(words, "--sample"),
        # dbt 2 does not record these, so only we can name the secrets among them.
        "vars": option(words, "--vars"),
        "args": option(words, "--args"),
    }
    ids: Sequence[str | None] = invocation_ids(written) or [None]
    return [
        command_file(
            str(number),
            metadata | {"invocation_id": invocation_id},
            args | {"exit_code": command.exit_code if number == len(ids) else None},
            _project_name(project),
        )
        for number, invocation_id in enumerate(ids, start=1)
    ]


def _project_name(project: Path) -> list[str]:
    with suppress(LedgerError):  # A broken dbt_project.yml may be why the command died.
        if isinstance(name := project_settings(project).get("name"), str):
            return [name]
    return []


def _git_state(project: Path) -> dict[str, str]:
    try:
        asked = ["git", "-C", str(project), "rev-parse", "HEAD", "--abbrev-ref", "HEAD"]
        sha, branch = subprocess.run(asked, capture_output=True, text=True, check=True, timeout=10).stdout.split()
    except (OSError, ValueError, subprocess.SubprocessError):
        return {}
    return {"GIT_SHA": sha} if branch == "HEAD" else {"GIT_SHA": sha, "GIT_BRANCH": branch}
