"""Find the SQL that defines the ledger."""

import hashlib
import re
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path
from typing import NamedTuple

_CREATE = re.compile(r"^create (?:or replace )?(table|view|macro|function) (\w+\.\w+)", re.MULTILINE)
_REFERENCE = re.compile(r"\b(?:main|_ledger|bi)\.\w+")
_PROSE = re.compile(r"--[^\n]*|^comment on .*", re.MULTILINE | re.DOTALL)
_REFRESH = re.compile(r"derived/(\w+)/refresh")
_AFTER = re.compile(r"^-- After: (.*)", re.MULTILINE)
_DISPOSABLE = ("derived/", "internal/", "views/", "marts/")


class SqlObject(NamedTuple):
    name: str
    kind: str
    subject: str
    sql: str


@cache
def sql_folder() -> Path:
    package = Path(__file__).parents[1]
    return package / "sql" if (package / "sql").is_dir() else package.parents[1] / "sql"


@cache
def _texts() -> dict[str, str]:
    """Return every file's text, by its path below sql/ without the suffix."""
    return {
        path.relative_to(sql_folder()).with_suffix("").as_posix(): path.read_text(encoding="utf-8")
        for path in sorted(sql_folder().rglob("*.sql"))
    }


def script(path: str) -> str:
    return _texts()[path]


def scripts(folder: str) -> dict[str, str]:
    """Return the folder's files by stem, in the order of their names."""
    return {path.rpartition("/")[2]: text for path, text in _texts().items() if path.startswith(f"{folder}/")}


def refresh_scripts() -> list[str]:
    """Return each derived/SUBJECT/refresh.sql, after the subjects that its `-- After:` line names."""
    texts = {found[1]: text for path, text in _texts().items() if (found := _REFRESH.fullmatch(path))}
    after = {subject: re.findall(r"\w+", " ".join(_AFTER.findall(text))) for subject, text in texts.items()}
    return [texts[subject] for subject in TopologicalSorter(after).static_order()]


def disposable_objects() -> list[SqlObject]:
    """Return every view, macro and derived table, each after those that it reads."""
    objects = {
        created[2]: SqlObject(created[2], created[1], _subject(path), text)
        for path, text in _texts().items()
        if path.startswith(_DISPOSABLE) and (created := _CREATE.search(text))
    }
    reads = {
        name: sorted((objects.keys() - {name}) & set(_REFERENCE.findall(_PROSE.sub("", found.sql))))
        for name, found in objects.items()
    }
    return [objects[name] for name in TopologicalSorter(reads).static_order()]


def _subject(path: str) -> str:
    return "bi" if path.startswith("marts/") else path.split("/")[1]


def stamp() -> str:
    return hashlib.sha256("".join(_texts().values()).encode()).hexdigest()[:16]
