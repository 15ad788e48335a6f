"""Learn secrets where dbt reads them: the environment, `.env`, and the project's `vars:`."""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from dbt_ledger.artifacts.secrets.recognising import named_secrets
from dbt_ledger.artifacts.secrets.settings import secrets_in_environment
from dbt_ledger.common.errors import LedgerError
from dbt_ledger.ingest.sources.target_folder import dotenv_variables, project_around, project_folder, project_settings

_ENV_VAR = re.compile(r"""env_var\(\s*['"](\w+)['"](?:\s*,\s*['"]([^'"]*))?""")


class ProjectSecrets:
    """Each project's files are read once."""

    def __init__(self, keep: Collection[str]) -> None:
        self._keep = keep
        self._by_project: dict[Path, set[str]] = {}
        self._here = secrets_in_environment(keep) | self.of(Path()) | self.of(project_folder())

    def around(self, folder: str | Path) -> set[str]:
        """Return the secrets of the project that a folder lies in, and of the one that we run in."""
        project = project_around(Path(folder).absolute())
        return self._here | self.of(project) if project else self._here

    def of(self, project: Path) -> set[str]:
        if (key := Path(os.path.realpath(project))) not in self._by_project:
            variables = dotenv_variables(project)
            self._by_project[key] = secrets_in_environment(self._keep, variables) | self._in_vars(project, variables)
        return self._by_project[key]

    def _in_vars(self, project: Path, variables: dict[str, str]) -> set[str]:
        given = None
        with suppress(LedgerError):  # dbt cannot have run with it either.
            given = project_settings(project).get("vars")
        wanted = (
            {name: value for name, value in given.items() if name not in self._keep} if isinstance(given, dict) else {}
        )
        values = set(named_secrets(wanted))
        # Under a secret's name, even a variable with an innocent one is a secret.
        rendered = [
            (variables | os.environ).get(name, default) for v in values for name, default in _ENV_VAR.findall(v)
        ]
        return {value for value in values if "{{" not in value} | set(named_secrets(rendered, is_secret=True))
