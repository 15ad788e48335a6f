"""Work out where a wrapped command will write its artifacts."""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from dbt_ledger.artifacts.reading.argv import dbt_words, option
from dbt_ledger.ingest.files import is_passed_over
from dbt_ledger.ingest.sources.target_folder import project_around, project_folder, target_folder

_CHANGES_FOLDER = ("--directory", "--chdir", "--cwd", "-C")
_SETTING = re.compile(r"DBT_(?:ENGINE_)?(PROJECT_DIR|TARGET_PATH)=(.*)")
_DEEPEST_PROJECT = 3


class Watched(NamedTuple):
    project: Path
    target: Path


def watched_folders(argv: list[str]) -> list[Watched]:
    """Return the folder that the command names. If that is in no project, a script will go to one of those below."""
    argv = [part for word in argv for part in _words(word)]
    words = dbt_words(argv)
    settings = {found[1]: found[2] for word in argv if (found := _SETTING.fullmatch(word))}
    start = option(argv, *_CHANGES_FOLDER, "cd")
    project_dir = option(words, "--project-dir") or settings.get("PROJECT_DIR")
    if start:
        project_dir = str(Path(start, project_dir) if project_dir else project_around(Path(start).resolve()) or start)
    projects = [project_folder(project_dir)]
    if not project_dir and not (projects[0] / "dbt_project.yml").exists():
        projects = [*_projects_below(projects[0], _DEEPEST_PROJECT), *projects]
    target_path = option(words, "--target-path") or settings.get("TARGET_PATH")
    return [Watched(project, target_folder(str(project), target_path)) for project in projects]


def _words(word: str) -> list[str]:
    """Split a script that is given as one word, as with `sh -c`."""
    if not re.search(r"\bdbtf? ", word):
        return [word]
    try:
        return [part.rstrip(";") for part in shlex.split(word)]
    except ValueError:
        return word.split()


def _projects_below(folder: Path, depth: int) -> Iterator[Path]:
    for inner in sorted(folder.glob("[!.]*/")) if depth else ():
        if project_around(inner) == inner:
            yield inner
        elif not is_passed_over(inner.name):
            yield from _projects_below(inner, depth - 1)
