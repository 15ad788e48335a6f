"""Recognise secrets by their names and shapes, and mask them in text."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, TypeVar
from urllib.parse import quote

from dbt_ledger.artifacts.reading.json_text import encode, to_utf8
from dbt_ledger.common.errors import BadArtifactError

MASK = "***"
MIN_LENGTH = 8

# These come from the project's file names, never from a variable, and every join stands on them.
IDENTIFIERS = frozenset(
    {"unique_id", "name", "resource_type", "package_name", "fqn", "path", "original_file_path", "patch_path"}
    | {"depends_on", "refs", "sources", "attached_node", "file_key_name", "checksum"}
)

SECRET_WORD = (
    r"pass(?:word|wd|phrase)|secret(?!ar)|token(?!i[sz])|(?<!ba)salt|credential|(?:api|access|private)[_-]?key"
)
_SECRET_NAME = re.compile(SECRET_WORD, re.IGNORECASE)
# `token_column: customer_id` tells where a secret is; masking it would wreck ordinary SQL.
_POINTER_NAME = re.compile(
    r"[_-](?:name|type|table|schema|column|field|path|file|dir|enabled|env|date|at)s?$", re.IGNORECASE
)
# The stock passwords of local databases are ordinary words in SQL and macros.
_STOCK_PASSWORDS = frozenset({"password", "postgres", "clickhouse"})
_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ][\d:.+Z-]+)?")

# Each pattern runs only on text that holds its hint. What it captures as `secret` is masked.
_SHAPES = [
    (hint, re.compile(pattern))
    for hint, pattern in {
        "AKIA": r"\b(?P<secret>AKIA[0-9A-Z]{16})\b",
        "ASIA": r"\b(?P<secret>ASIA[0-9A-Z]{16})\b",
        "AIza": r"\b(?P<secret>AIza[\w-]{35})",
        "PRIVATE KEY": r"(?P<secret>-----BEGIN [A-Z ]*PRIVATE KEY-----[\w\s+/=\\:,.]*(?:-(?!-)[\w\s+/=\\:,.]*)*"
        r"(?:-----END [A-Z ]*PRIVATE KEY-----)?)",
        "@": r"""://[\w.%+~@-]{0,256}:(?![%$<][\w(){}]*>?@|\*+@)(?P<secret>[^\s/'"{}\[\]\\]{1,256})@(?=[\w\[{])""",
        "hooks.slack.com": r"hooks\.slack\.com/services/(?P<secret>[\w/]{20,})",
        "xox": r"\b(?P<secret>xox[abprs]-[\w-]{10,})",
        "ghp_": r"\b(?P<secret>ghp_\w{36,})",
        "github_pat_": r"\b(?P<secret>github_pat_\w{36,})",
        "k_live_": r"\b(?P<secret>[sr]k_live_\w{16,})",
        "AccountKey=": r"AccountKey=(?P<secret>[\w+/=]{20,})",
        # The credentials clauses of COPY, UNLOAD and CREATE SECRET.
        **dict.fromkeys(
            ("secret_", "SECRET_"),
            r"(?i)secret_(?:access_)?key\s*=?\s*'{0,2}(?P<secret>[A-Za-z0-9+/]{40})(?![\w+/])",
        ),
    }.items()
]

T = TypeVar("T")


@lru_cache(maxsize=4096)
def is_secret_name(name: str) -> bool:
    is_declared_secret = name.upper().startswith("DBT_ENV_SECRET")
    return is_declared_secret or (bool(_SECRET_NAME.search(name)) and not _POINTER_NAME.search(name))


def named_secrets(value: Any, *, is_secret: bool = False) -> Iterator[str]:
    """Yield the values, at any depth, that stand under a name suggesting a secret."""
    if isinstance(value, Mapping):
        for name, inner in value.items():
            yield from named_secrets(inner, is_secret=is_secret or is_secret_name(str(name)))
    elif isinstance(value, list):
        for inner in value:
            yield from named_secrets(inner, is_secret=is_secret)
    elif is_secret and isinstance(value, str | int):
        text = str(value).strip()
        if len(text) >= MIN_LENGTH and text not in _STOCK_PASSWORDS and text.strip("*") and not _DATE.fullmatch(text):
            yield text


def spellings(secret: str) -> set[str]:
    """Return the forms that a value takes once a template has put it into SQL, JSON or a URL."""
    secret = secret.encode(errors="replace").decode()
    return {
        secret,
        secret.replace("'", "''"),
        json.encoder.encode_basestring_ascii(secret)[1:-1],
        quote(secret, safe=""),
    }


def may_occur_in(data: bytes, secret: str) -> bool:
    """Tell whether a JSON file could hold the secret. Its longest plain run is spelt alike under every escaping."""
    with suppress(BadArtifactError):
        data = to_utf8(data)
    return max(re.findall(rb"[\w.-]*", secret.encode(errors="replace")), key=len) in data


def in_json(text: str) -> str:
    """Spell text as it stands inside a stored JSON string."""
    return (encode(text) or "")[1:-1]


class Masker:
    """Masks the given secrets, and anything shaped like a credential. It notes which secrets it met."""

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self.secrets = frozenset(secrets)
        self.met: set[str] = set()
        # Longest first, so that a secret which holds another leaves no remainder.
        self._spellings = sorted(
            ((spelling, secret) for secret in self.secrets for spelling in spellings(secret)),
            key=lambda pair: (-len(pair[0]), pair),
        )
        self._shortest = min([MIN_LENGTH, *map(len, self.secrets)])
        self._json_hints = [*{in_json(spelling) for spelling, _ in self._spellings}, *(hint for hint, _ in _SHAPES)]

    def also(self, secrets: Iterable[str]) -> "Masker":
        if not (more := set(secrets) - self.secrets):
            return self
        wider = Masker(self.secrets | more)
        wider.met = self.met
        return wider

    def text(self, text: str) -> str:
        for spelling, secret in self._spellings:
            if spelling in text:
                text = text.replace(spelling, MASK)
                self.met.add(secret)
        for hint, shape in _SHAPES:
            if hint in text:
                text = shape.sub(_mask_capture, text)
        return text

    def may_change(self, encoded: str | None) -> bool:
        """Tell whether masking could change a value, from one scan of its JSON."""
        return any(map((encoded or "").__contains__, self._json_hints))

    def value(self, value: T) -> T:
        """Mask every string within a JSON value."""
        masked: T = self._walk(value) if self.may_change(encode(value)) else value
        return masked

    def definition(self, definition: dict[str, Any]) -> dict[str, Any]:
        return {key: value if key in IDENTIFIERS else self._walk(value) for key, value in definition.items()}

    def _walk(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.text(value) if len(value) >= self._shortest else value
        if isinstance(value, dict):
            return {self._walk(key): self._walk(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return [self._walk(inner) for inner in value]
        if isinstance(value, int) and str(value) in self.secrets:
            return self.text(str(value))
        return value


def _mask_capture(match: re.Match[str]) -> str:
    start, end = (position - match.start() for position in match.span("secret"))
    return match[0][:start] + MASK + match[0][end:]
