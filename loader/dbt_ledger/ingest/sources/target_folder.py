"""Find dbt's target and log folders the way dbt does."""

import io
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from dbt_ledger.common.errors import LedgerError


def target_folder(project_dir: str | None = None, target_path: str | None = None, *, reads_dotenv: bool = True) -> Path:
    """Apply dbt's order: the flag, the environment, dbt_project.yml, then `target`."""
    project = project_folder(project_dir)
    variable = dbt_setting("TARGET_PATH", project if reads_dotenv else None)
    return project / (target_path or variable or _configured_path(project, "target-path") or "target")


def log_folder(project: Path, log_path: str | None = None) -> Path:
    """Apply the same order. dbt 1 counts a flag or variable from the working folder, and dbt 2 from the project."""
    if named := log_path or dbt_setting("LOG_PATH", project):
        is_only_in_project = os.path.isfile(project / named / "dbt.log") and not os.path.isfile(Path(named, "dbt.log"))  # noqa: PTH113
        return project / named if is_only_in_project else Path(named)
    with suppress(LedgerError):  # A broken dbt_project.yml may be what the log tells of.
        return project / (_configured_path(project, "log-path") or "logs")
    return project / "logs"


def log_folder_of(target: Path, project: Path) -> Path:
    """Return the folder with a target folder's log: that folder itself if it has one, else the project's."""
    return target if (target / "dbt.log").exists() else log_folder(project)


def project_name(project: Path) -> str | None:
    with suppress(LedgerError):
        if isinstance(name := project_settings(project).get("name"), str):
            return name
    return None


def project_folder(project_dir: str | None = None) -> Path:
    if named := project_dir or dbt_setting("PROJECT_DIR", Path()):
        return Path(named)
    here = Path.cwd()
    return Path(os.path.relpath(project_around(here) or here))


def project_around(folder: Path) -> Path | None:
    # Unlike Path.is_file, this says no where it may not look.
    return next((up for up in (folder, *folder.parents) if os.path.isfile(up / "dbt_project.yml")), None)  # noqa: PTH113


def dbt_setting(name: str, project: Path | None) -> str | None:
    """Return a setting from the environment, else from the `.env` file of a project."""
    variables = dbt_variables(project) if project else os.environ
    return variables.get(f"DBT_ENGINE_{name}") or variables.get(f"DBT_{name}")


def dbt_variables(project: Path) -> Mapping[str, str]:
    """Return the environment over what `.env` sets. A wrapped command may change to the project's folder first."""
    return dotenv_variables(project) | dotenv_variables(Path()) | os.environ


def dotenv_variables(folder: Path) -> dict[str, str]:
    """Return what the first `.env` from this folder upward sets, which is the one that dbt 1.12 reads."""
    start = Path(os.path.realpath(folder))
    holder = next((up for up in (start, *start.parents) if os.path.isfile(up / ".env")), start)  # noqa: PTH113
    with suppress(OSError):
        text = (holder / ".env").read_text(encoding="utf-8-sig", errors="replace")
        from dotenv import dotenv_values

        return {name: value for name, value in dotenv_values(stream=io.StringIO(text)).items() if value}
    return {}


def project_settings(project: Path) -> dict[str, Any]:
    return yaml_settings(project / "dbt_project.yml")


def yaml_settings(path: Path) -> dict[str, Any]:
    if not os.path.isfile(path):  # noqa: PTH113
        return {}
    import yaml

    try:
        settings = yaml.safe_load(path.read_bytes())
    except OSError as error:
        raise LedgerError(f"{path} cannot be read, so name the target folder: {error.strerror}") from error
    except (ValueError, RecursionError, yaml.YAMLError) as error:
        # The error quotes the file, whose vars may be secrets.
        mark = getattr(error, "problem_mark", None)
        place = f"line {mark.line + 1}" if mark else "it"
        raise LedgerError(f"{path} cannot be read, so name the target folder: {place} is not valid YAML.") from None
    return settings if isinstance(settings, dict) else {}


def _configured_path(project: Path, key: str) -> str:
    path = str(project_settings(project).get(key) or "")
    if "{{" in path:
        raise LedgerError(f"Only dbt can render the {key} in {project / 'dbt_project.yml'}, so name the folder.")
    return path
