"""Read `--db`: a file's path, or DuckLake's connection string with its passwords set apart."""

import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from dbt_ledger.common.errors import UsageError

_LAKE, _POSTGRES = "ducklake:", "ducklake:postgres:"
_SETTING = re.compile(r"\s*(\w+)\s*=\s*(?:'((?:[^'\\]|\\.)*)'|((?:[^\s'\\]|\\.)(?:[^\s\\]|\\.)*))\s*")
# An unescaped @, / or ? in a password must not match, or part of it would be taken for the host and printed as one.
_URL = re.compile(
    r"postgres(?:ql)?://(?:(?P<user>[^:@/?]*)(?::(?P<password>[^@/?]*))?@)?"
    r"(?:\[(?P<ipv6>[\w:.]+)\]|(?P<host>[\w.%-]*))(?::(?P<port>\d+))?(?:/(?P<dbname>[^@/?]*))?(?:\?(?P<query>[^@]*))?"
)
_SECRET_OR_FILE = re.compile(r"ducklake:(?:duckdb:|sqlite:)?[^:=@]*")
_CONNECTION_STRING = re.compile(r"^\s*ducklake:|://|password\s*=", re.IGNORECASE)
_NAMING_SETTINGS = ("service", "host", "hostaddr", "port", "dbname", "user")
_PASSWORDS = ("password", "sslpassword")


class LakeAddress(NamedTuple):
    """`name` and `path` hold no password: DuckDB quotes the path in its errors and lists it in `duckdb_databases()`."""

    name: str
    path: str
    passwords: dict[str, str]


def is_shared(db: object) -> bool:
    return str(db).startswith(_LAKE)


def ledger_name(db: object) -> str:
    """Return a name for the ledger that is safe to print."""
    if is_shared(db):
        return lake_address(str(db)).name
    if _CONNECTION_STRING.search(str(db)):
        raise UsageError("The ledger must be a local file, or a connection string that starts with ducklake:.")
    return str(db)


def may_exist(db: str) -> bool:
    """Tell whether the ledger's file exists. A shared ledger is assumed to, since only connecting could tell."""
    return is_shared(db) or Path(db).exists()


def lake_address(db: str) -> LakeAddress:
    if _SECRET_OR_FILE.fullmatch(db):
        return LakeAddress(db, db, {})
    text = db.removeprefix(_POSTGRES)
    settings = db.startswith(_POSTGRES) and (_from_url(text) or _from_pairs(text))
    if not settings and db != _POSTGRES:
        raise UsageError(
            "The DuckLake connection string is not valid. Write ducklake:postgres:dbname=NAME host=HOST, with single "
            "quotes around a value that has spaces, or ducklake:postgres:postgresql://USER@HOST/NAME, percent-encoded."
        )
    settings = {"connect_timeout": "15", "application_name": "dbt-ledger"} | (settings or {})
    return LakeAddress(
        name=_POSTGRES + _pairs({key: settings[key] for key in _NAMING_SETTINGS if key in settings}),
        path=_POSTGRES + _pairs({key: value for key, value in settings.items() if key not in _PASSWORDS}),
        passwords={key: settings[key] for key in _PASSWORDS if key in settings},
    )


def _from_url(text: str) -> dict[str, str] | None:
    if not (url := _URL.fullmatch(text)):
        return None
    options = [option.partition("=") for option in url["query"].split("&")] if url["query"] else []
    if not all(key.isidentifier() and equals for key, equals, _ in options):
        return None
    parts = {key: url[key] for key in ("user", "password", "port", "dbname")} | {"host": url["host"] or url["ipv6"]}
    return {key: unquote(value) for key, value in (parts | {key: value for key, _, value in options}).items() if value}


def _from_pairs(text: str) -> dict[str, str] | None:
    if _SETTING.sub("", text):
        return None
    return {key: re.sub(r"\\(.)", r"\1", quoted or bare) for key, quoted, bare in _SETTING.findall(text)}


def _pairs(settings: dict[str, str]) -> str:
    def written(value: str) -> str:
        return value if re.fullmatch(r"[^\s'\\]+", value) else "'" + re.sub(r"['\\]", r"\\\g<0>", value) + "'"

    return " ".join(f"{key}={written(value)}" for key, value in settings.items())
