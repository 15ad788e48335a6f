"""Find dbt's target folder the way dbt does."""

import os
from pathlib import Path
from typing import Any

from dbt_ledger.common.errors import LedgerError


def target_folder(project_dir: str | None = None, target_path: str | None = None) -> Path:
    """Apply dbt's order: the flag, the environment, dbt_project.yml, then `target`."""
    project = project_folder(project_dir)
    return project / (target_path or dbt_setting("TARGET_PATH") or _configured_target_path(project) or "target")


def project_folder(project_dir: str | None = None) -> Path:
    if named := project_dir or dbt_setting("PROJECT_DIR"):
        return Path(named)
    here = Path.cwd()
    project = next((folder for folder in (here, *here.parents) if (folder / "dbt_project.yml").is_file()), here)
    return Path(os.path.relpath(project))


def dbt_setting(name: str) -> str | None:
    return os.environ.get(f"DBT_ENGINE_{name}") or os.environ.get(f"DBT_{name}")


def project_settings(project: Path) -> dict[str, Any]:
    import yaml

    path = project / "dbt_project.yml"
    try:
        settings = yaml.safe_load(path.read_bytes())
    except FileNotFoundError:
        return {}
    except (OSError, yaml.YAMLError) as error:
        raise LedgerError(f"{path} cannot be read, so name the target folder: {error}") from error
    return settings if isinstance(settings, dict) else {}


def _configured_target_path(project: Path) -> str:
    target_path = str(project_settings(project).get("target-path") or "")
    if "{{" in target_path:
        raise LedgerError(f"Only dbt can render the target-path in {project / 'dbt_project.yml'}, so name the folder.")
    return target_path
