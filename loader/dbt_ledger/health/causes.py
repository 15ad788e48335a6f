"""What is broken now: one concern per root cause, however many nodes it blocks."""

import re
from collections.abc import Iterator, Mapping

from dbt_ledger.common.words import counted, duration, when
from dbt_ledger.health.concern import Concern, Phrase, Quoted, Severity, ask, listed, short_name
from dbt_ledger.store.environments import Environment
from dbt_ledger.store.ledger import Ledger, Record

_LONGEST_MESSAGE = 200
# These lines only repeat which node it was, and where its SQL is.
_BOILERPLATE = re.compile(r"^\s*(\w+ Error in \w+ \S+ \(.*\)|compiled [Cc]ode at .*)\s*$", re.MULTILINE)
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


def root_causes(ledger: Ledger, environment: Environment) -> list[Concern]:
    if not (causes := ask(ledger, environment, "main.root_causes", "order by rank")):
        return []
    exposures = ask(ledger, environment, "main.current_nodes", "and resource_type = 'exposure'")
    owners = {exposure["unique_id"]: exposure["owner"] for exposure in exposures}
    sources = {source["unique_id"]: source for source in ask(ledger, environment, "main.source_status")}
    return [
        Concern(
            _severity(cause),
            cause["problem"],
            cause["unique_id"],
            _staleness(sources[cause["unique_id"]]) if cause["problem"] == "stale" else _summary(cause),
            list(_details(cause, owners)),
            cause,
        )
        for cause in causes
    ]


def dead_jobs(ledger: Ledger, environment: Environment) -> list[Concern]:
    return [
        Concern(
            "failure",
            "died",
            None,
            [
                Quoted(job["command_line"] or job["command"]),
                f" exited with {job['exit_code']} at {when(job['started_at'])}, and no node reports why",
            ],
            [["see dbt's log: a parse error, a lost connection or a kill leaves no result"]],
            job,
        )
        for job in ask(ledger, environment, "_ledger.dead_jobs", "order by started_at desc")
    ]


def unchecked_sources(ledger: Ledger, environment: Environment) -> list[Concern]:
    """Return the sources with a freshness rule that the latest check left out, and that are not known to be stale."""
    return [
        Concern("warning", "unchecked", source["unique_id"], _absence(source), facts=source)
        for source in ask(ledger, environment, "main.source_status")
        if source["status"] == "not checked" and source["last_status"] == "pass"
    ]


def _absence(source: Record) -> Phrase:
    last_seen = f"it last passed at {when(source['last_checked_at'])}"
    return [short_name(source["unique_id"]), f" is not in the latest freshness check; {last_seen}"]


def _severity(cause: Record) -> Severity:
    return "warning" if cause["problem"] != "failed_batches" and cause["status"] == "warn" else "failure"


def _summary(cause: Record) -> Phrase:
    since = f"since {when(cause['since'])}"
    if cause["problem"] == "skipped":
        unbuilt = f"{counted(cause['blocked_nodes'], 'node')} left unbuilt {since}"
        if cause["unique_id"] is None:
            return [f"{unbuilt}, by a run that stopped early"]
        return [f"{unbuilt} by ", short_name(cause["unique_id"]), ", which no longer fails"]

    node = [f"{cause['resource_type'].replace('_', ' ').replace('operation', 'hook')} ", short_name(cause["unique_id"])]
    if cause["problem"] == "failed_batches":
        return [*node, f" lacks {_batches(cause['failures'])} {since}"]
    runs = cause["consecutive_failures"]
    streak = f"{runs:,} runs {since}" if runs > 1 else f"at {when(cause['since'])}"
    return [*node, f": {_verdict(cause)}, {streak}{' (new)' if cause['is_new'] else ''}"]


def _verdict(cause: Record) -> str:
    if cause["resource_type"] == "test" and cause["status"] != "error" and cause["failures"]:
        return counted(cause["failures"], "row")
    if cause["status"] == "partial success" and cause["failures"]:
        return f"{_batches(cause['failures'])} failed"
    return str(cause["status"])


def _staleness(source: Record) -> Phrase:
    limit = source["error_after_seconds" if source["last_status"] == "error" else "warn_after_seconds"]
    if source["last_status"] not in ("warn", "error"):
        state = "its check could not run"
    elif source["age_seconds"] is None:
        state = "it is empty"
    else:
        state = f"{duration(source['age_seconds'])} old" + (f" (limit {duration(limit)})" if limit else "")
    unchecked = f", last checked at {when(source['last_checked_at'])}" if source["status"] == "not checked" else ""
    return ["source ", short_name(source["unique_id"]), f": {state}, since {when(source['stale_since'])}{unchecked}"]


def _details(cause: Record, owners: Mapping[str, str | None]) -> Iterator[Phrase]:
    # These messages only count the rows or batches again.
    is_count = cause["status"] == "partial success" or (cause["resource_type"] == "test" and cause["status"] != "error")
    if not is_count and (message := _gist(cause["message"] or "")):
        yield [Quoted(message)]
    if cause["edited_unique_ids"]:
        yield ["began with an edit to ", *listed([[short_name(node)] for node in cause["edited_unique_ids"]])]
    if blocked := cause["blocked_unique_ids"]:
        built = [[short_name(node)] for node in blocked if not node.startswith(("test.", "unit_test."))]
        tests = [counted(len(blocked) - len(built), "test")] if len(built) < len(blocked) else []
        yield ["skipped ", *listed(built), *([", plus "] if built and tests else []), *tests]
    if exposures := cause["exposure_unique_ids"]:
        yield ["hits ", *listed([[short_name(node), *_owned(owners.get(node))] for node in exposures])]
    if cause["file_path"] and cause["problem"] == "failed":
        yield ["in ", Quoted(cause["file_path"]), *_owned(cause["owner"])]


def _owned(owner: str | None) -> Phrase:
    return [" (", Quoted(owner), ")"] if owner else []


def _gist(message: str) -> str:
    plain = _COLOUR.sub("", message)
    text = " ".join(_BOILERPLATE.sub("", plain).split() or plain.split())
    return text if len(text) <= _LONGEST_MESSAGE else f"{text[: _LONGEST_MESSAGE - 1]}…"


def _batches(count: int) -> str:
    return f"{count:,} microbatch{'' if count == 1 else 'es'}"
