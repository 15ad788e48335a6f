"""Credentials that their shape, or the SQL around them, gives away."""

import re
from functools import cache

# A quoted literal, which a warehouse's excerpt may have cut, and which may stand inside another. It is no template.
_QUOTE = r"""(?:\\?"|e?\\?'{1,2}|\$\$)"""
_LITERAL = (
    rf"{_QUOTE}(?![^'\n]*\{{[{{%]|[\s']|\*\*\*|%s')"
    r"""(?P<secret>(?<=')(?:[^'\\\n]|\\(?!')|''(?=[^\s';,)]))+|(?<=")[^"\\\n]+|(?<=\$)(?:(?!\$\$).)+)"""
)
# Prose and queries use these words too, so it takes a statement about credentials, or a literal with a digit in it.
_STATEMENT = (
    r"\b(?:(?:create|alter)\s+(?:or\s+replace\s+)?(?:\w+\s+)?(?:user|role|login|secret|server|database\s+link)"
    r"|grant\s+\w+[^;]{0,200}?\sto)\b[^;]{0,300}?(?<![\w'\"])"
)
_JUMBLED = r"(?='(?=[^'\s]{8})[^'\s_]*\d)"
_CLAUSE = (
    r"aws_key_id|aws_secret_key|aws_token|azure_sas_token|master_(?:symmetric_)?key"
    r"|access_key_id|secret_access_key|session_token"
)
_CLAUSE_HINTS = ("aws_", "sas_token", "master_", "access_key", "session_token")
_IDENTIFIED_BY = r"identified\s+(?:with\s+\w+\s+)?by\s+"
_WORD_START = r"""(?i)(?<![\w'"])"""

# By the hints, in lower case, of which text must hold one. What a pattern captures as `secret` is masked.
_PATTERNS = {
    ("akia", "asia"): r"\b(?P<secret>A[KS]IA[0-9A-Z]{16})\b",
    ("aiza",): r"\b(?P<secret>AIza[\w-]{35})",
    ("private key",): r"(?P<secret>-----BEGIN [A-Z ]*PRIVATE KEY-----[\w\s+/=\\:,.]*(?:-(?!-)[\w\s+/=\\:,.]*)*"
    r"(?:-----END [A-Z ]*PRIVATE KEY-----)?)",
    ("@",): r"""://[\w.%+~@-]{0,256}:(?![%$<][\w(){}]*>?@|\*+@)(?P<secret>[^\s/'"{}\[\]\\]{1,256})@(?=[\w\[{])""",
    ("hooks.slack.com",): r"hooks\.slack\.com/services/(?P<secret>[\w/]{20,})",
    ("xox",): r"\b(?P<secret>xox[abprs]-[\w-]{10,})",
    ("ghp_", "github_pat_"): r"\b(?P<secret>(?:ghp|github_pat)_\w{36,})",
    ("k_live_",): r"\b(?P<secret>[sr]k_live_\w{16,})",
    ("accountkey=",): r"AccountKey=(?P<secret>[\w+/=]{20,})",
    ("secret",): r"(?i)secret_(?:access_)?key\s*=?\s*'{0,2}(?P<secret>[A-Za-z0-9+/]{40})(?![\w+/])",
    ("password",): rf"(?i)(?:{_STATEMENT}password\s*(?:=\s*)?|\bpassword\s+{_JUMBLED}){_LITERAL}",
    ("identified",): rf"(?i)(?:{_STATEMENT}{_IDENTIFIED_BY}|{_IDENTIFIED_BY}{_JUMBLED}){_LITERAL}",
    _CLAUSE_HINTS: rf"{_WORD_START}(?:{_CLAUSE})(?:\s*=\s*|\s+){_LITERAL}",
    ("credentials",): rf"{_WORD_START}credentials\s+(?:as\s+)?(?=\\?'+\w+=){_LITERAL}",
    ("secret ",): rf"(?i)[(,]\s*secret\s+{_LITERAL}",
}
HINTS = tuple(hint for hints in _PATTERNS for hint in hints)


def may_hold_a_shape(text: str) -> bool:
    return any(map(text.lower().__contains__, HINTS))


def mask_shapes(text: str, mask: str) -> str:
    def masked(match: re.Match[str]) -> str:
        start, end = (position - match.start() for position in match.span("secret"))
        return match[0][:start] + mask + match[0][end:]

    lower = text.lower()
    for hints in _PATTERNS if any(map(lower.__contains__, HINTS)) else ():
        if any(map(lower.__contains__, hints)):
            text = _compiled(hints).sub(masked, text)
    return text


@cache
def _compiled(hints: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile(_PATTERNS[hints])
