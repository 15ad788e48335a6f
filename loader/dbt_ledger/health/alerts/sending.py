"""Send each channel its news, and record what arrived."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import timedelta
from typing import TYPE_CHECKING, NamedTuple

from dbt_ledger.common.options import DEFAULT_MAX_AGE
from dbt_ledger.common.words import counted, some
from dbt_ledger.health.alerts.changes import News, changes_for, record
from dbt_ledger.health.alerts.message import Message, as_text, compose
from dbt_ledger.health.alerts.reruns import rerun
from dbt_ledger.health.alerts.routing import Teams
from dbt_ledger.health.concerns import Concern, read_concerns
from dbt_ledger.health.phrases import Phrase, Quoted
from dbt_ledger.health.subject import located, name_subject, place_names, subject_places
from dbt_ledger.ingest.loop import load_from
from dbt_ledger.ingest.sources.pending.folder import waiting
from dbt_ledger.store.connection import open_for_reading, open_for_writing
from dbt_ledger.store.focus import focused
from dbt_ledger.store.ledger import Ledger

if TYPE_CHECKING:
    from dbt_ledger.health.alerts.channels import Channel


class Subject(NamedTuple):
    env: str | None = None
    project: str | None = None
    place: str | None = None
    max_age: timedelta = DEFAULT_MAX_AGE


@dataclass
class Delivery:
    """One message for one channel. With no message, there are only changes to record."""

    channel: "Channel | None"
    message: Message | None
    changes: Sequence[News] = ()
    incident: str | None = None
    fault: str | None = None


@dataclass
class Round:
    deliveries: list[Delivery] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def preview(
    db: str, wait: float, channels: Sequence["Channel"], subject: Subject, tell: Callable[[str], None]
) -> Round:
    """Return what would be sent or, with no channel, what a new one would get."""
    with open_for_reading(db, wait) as ledger:
        return _prepare(ledger, channels or [None], subject, tell)


def notify(db: str, wait: float, channels: Sequence["Channel"], subject: Subject, tell: Callable[[str], None]) -> Round:
    """Hold the ledger while sending, so that a second call waits and then finds nothing new. A kill frees it."""
    if waiting(db):  # Their runs would seem to be late.
        for path, cause in load_from(db=db, wait=wait).refused:
            tell(f"warning: {path}: {cause}")
    with open_for_writing(db, wait) as ledger, ledger.turn():
        prepared = _prepare(ledger, channels, subject, tell)
        _send(prepared.deliveries)

        def record_all() -> None:
            for delivery in arrived:
                record(ledger, _channel_id(ledger, delivery.channel), delivery.changes)

        if arrived := [delivery for delivery in prepared.deliveries if not delivery.fault]:
            ledger.write(record_all)
    return prepared


def report_failed_command(channels: Sequence["Channel"], command: str, exit_code: int) -> Round:
    """Tell of a command with no help from the ledger, which alone knows whose it is."""
    title = as_text([Quoted(command), f" exited with {exit_code}"])
    body = f"{title}. The ledger could not be used, so the details will follow with the next alert."
    everyone = [channel for channel in channels if not channel.teams] or channels
    _send(deliveries := [Delivery(channel, Message(title, body, "failure")) for channel in everyone])
    return Round(deliveries)


def _prepare(
    ledger: Ledger, channels: Sequence["Channel | None"], subject: Subject, tell: Callable[[str], None]
) -> Round:
    places = subject_places(ledger, subject.env, subject.project, subject.place, tell)
    names = place_names(places)
    with focused(ledger, places):
        found = read_concerns(ledger, places, subject.max_age, is_shared=True, with_marks=True)
    concerns = [concern._replace(summary=located(concern.summary, names[concern.place])) for concern in found]
    teams = Teams(ledger, places) if any(channel and channel.teams for channel in channels) else None
    details: dict[str, Sequence[Phrase]] = {}

    def details_of(concern: Concern) -> Sequence[Phrase]:
        if (problem_id := concern.facts["problem_id"]) not in details:
            details[problem_id] = [*concern.details, *filter(None, [rerun(ledger, concern)])]
        return details[problem_id]

    def deliveries(channel: "Channel | None") -> Iterator[Delivery]:
        changes = changes_for(
            ledger,
            _channel_id(ledger, channel),
            concerns,
            lambda concern: not (teams and channel) or teams.is_for(channel.teams, concern),
            places,
            is_one_place=subject.place is not None,
        )
        fits = channel.fits if channel else lambda title, body: True
        if channel and channel.keeps_incidents:
            for change in changes:
                closing = change._replace(what="unlisted") if change.what == "dropped" else change
                message = compose(name_subject(places), [closing], details_of, fits)
                # Not by the environment, which may be renamed while the incident is open.
                incident = ledger.digest(repr(change.key._replace(environment="")).encode())
                yield Delivery(channel, message, [change], incident)
        elif changes:
            yield Delivery(channel, compose(name_subject(places), changes, details_of, fits), changes)

    prepared = [delivery for channel in channels for delivery in deliveries(channel)]
    return Round(prepared, list(_unrouted(teams, [c for c in channels if c], concerns)) if teams else [])


def _unrouted(teams: Teams, channels: list["Channel"], concerns: list[Concern]) -> Iterator[str]:
    for channel in channels:
        if unknown := channel.teams - teams.known:
            yield f"{channel.name} is tagged {some(list(unknown))}, which is no group, owner or meta.ledger.notify."
    alerting = [concern for concern in concerns if concern.severity != "note" and not concern.is_accepted]
    if count := sum(not any(teams.is_for(channel.teams, concern) for channel in channels) for concern in alerting):
        yield f"No channel takes {counted(count, 'open problem')}. Add one with no tag."


def _channel_id(ledger: Ledger, channel: "Channel | None") -> str:
    return ledger.digest(channel.identity.encode() if channel else b"")


def _send(deliveries: list[Delivery]) -> None:
    """Send to all channels at once, so that a slow one holds up no other. A channel stops at its first fault."""

    def send_all(channel: "Channel") -> None:
        fault = None
        for delivery in deliveries:
            if delivery.channel is channel and delivery.message:
                fault = delivery.fault = fault or channel.send(*delivery.message, delivery.incident)

    channels = {id(delivery.channel): delivery.channel for delivery in deliveries if delivery.channel}
    with ThreadPoolExecutor(max_workers=max(1, len(channels))) as pool:
        list(pool.map(send_all, channels.values()))
