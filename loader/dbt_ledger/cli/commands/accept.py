"""`dbt-ledger accept`."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated

import typer

from dbt_ledger.cli.options import DEFAULT_DB, WRITE_WAIT_SECONDS, Db, JudgedEnv, JudgedPlace, JudgedProject, Now, Wait
from dbt_ledger.cli.output import say, tell
from dbt_ledger.cli.status_text import print_entries
from dbt_ledger.common.errors import UsageError
from dbt_ledger.common.phrases import Phrase, Quoted, plain
from dbt_ledger.common.words import some, when
from dbt_ledger.health.concerns import known_kinds
from dbt_ledger.health.rendering import entries
from dbt_ledger.health.subject import located, place_names, subject_places
from dbt_ledger.history.lookup import Place
from dbt_ledger.history.opening import open_for_reading, open_for_writing
from dbt_ledger.store.ledger import Ledger
from dbt_ledger.upkeep import accept as acceptance
from dbt_ledger.upkeep.schedule_ends import EndedSchedule, ended_schedules

app = typer.Typer()

_MOST_NAMED = 30


@app.command(rich_help_panel="Alert")
def accept(
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="The node or job, or a problem_id.")] = None,
    reason: Annotated[str | None, typer.Option("--reason", metavar="TEXT", help="Why it may stay.")] = None,
    until: Annotated[
        datetime | None, typer.Option("--until", formats=["%Y-%m-%d"], metavar="DATE", help="Its last day (UTC).")
    ] = None,
    max_failures: Annotated[
        int | None,
        typer.Option(
            "--max-failures", min=0, max=2**62, metavar="ROWS", help="It returns above this many failing rows."
        ),
    ] = None,
    kind: Annotated[
        list[str] | None, typer.Option("--kind", metavar="KIND", help="Which problem, if the node has several.")
    ] = None,
    is_list: Annotated[bool, typer.Option("--list", help="List what is accepted.")] = False,
    withdraw: Annotated[bool, typer.Option("--withdraw", help="Take an acceptance back.")] = False,
    db: Db = DEFAULT_DB,
    env: JudgedEnv = None,
    project: JudgedProject = None,
    place: JudgedPlace = None,
    now: Now = None,
    wait: Wait = WRITE_WAIT_SECONDS,
) -> None:
    """Stop a known problem from failing check and from alerting. With no name, list those.

    To accept a late job with no --until says that its old schedule has ended.
    """
    has_terms = reason is not None or until is not None or max_failures is not None
    if name is None and not (withdraw or has_terms):
        with open_for_reading(db, wait) as ledger:
            _list(ledger, subject_places(ledger, env, project, place, tell))
        return
    if name is None or is_list or (has_terms if withdraw else not (reason or "").strip()):
        raise UsageError("Give a name with --reason, a name with --withdraw, or --list alone.")
    kinds = known_kinds(kind or ())
    with open_for_writing(db, wait) as ledger:
        places = subject_places(ledger, env, project, place, tell)
        if withdraw:
            _withdraw(ledger, places, name, kinds)
        else:
            _accept(
                ledger,
                places,
                name,
                kinds,
                acceptance.Terms(reason or "", until.date() if until else None, max_failures),
            )


def _list(ledger: Ledger, places: list[Place]) -> None:
    concerns = acceptance.accepted(ledger, places)
    ends = ended_schedules(ledger, places)
    names = _names_with_former_places(places, ends)
    print_entries(entries([c._replace(summary=located(c.summary, names[c.place])) for c in concerns], show_all=True))
    for end in ends:
        say(plain(["ENDED     ", *located(_describe(end), names[end.place]), ": ", Quoted(end.reason)]))
    if not (concerns or ends):
        tell("Nothing is accepted.")


def _accept(ledger: Ledger, places: list[Place], name: str, kinds: Sequence[str], terms: acceptance.Terms) -> None:
    names = place_names(places)
    problems, ended = ledger.write(lambda: acceptance.accept(ledger, places, name, kinds, terms))
    for concern in (*problems, *ended):
        say(plain(["Accepted: ", *located(concern.summary, names[concern.place])]))
        unbuilt = some(acceptance.left_unbuilt(concern), _MOST_NAMED)
        if concern in ended and concern.kind == "stale":
            say(
                "The old schedule of the late freshness checks has ended, also for the other sources that they checked."
            )
        elif concern in ended:
            say("Its old schedule has ended. If the job runs again, its rhythm is learnt afresh.")
        if unbuilt:
            lasting = "Until then" if concern in ended else "While it lasts"
            say(plain([f"{lasting}, no alert will say that these stay unbuilt: {unbuilt}."]))


def _withdraw(ledger: Ledger, places: list[Place], name: str, kinds: Sequence[str]) -> None:
    concerns, ends = ledger.write(lambda: acceptance.withdraw(ledger, places, name, kinds))
    names = _names_with_former_places(places, ends)
    for concern in concerns:
        say(plain(["No longer accepted: ", *located(concern.summary, names[concern.place])]))
    for end in ends:
        say(plain(["No longer accepted: that ", *located(_describe(end), names[end.place])]))


def _names_with_former_places(places: list[Place], ends: list[EndedSchedule]) -> dict[Place | None, Phrase]:
    return place_names(list({*places, *(end.place for end in ends)}))


def _describe(end: EndedSchedule) -> Phrase:
    return ["the old schedule of ", Quoted(end.name), f" ended at {when(end.ended_at)}"]
