"""Name each invocation's environment, so that dev never mixes with prod. The first rule that applies gives the name."""

from collections import defaultdict
from collections.abc import Iterable

from dbt_ledger.history.identify.guessing import guess_groups
from dbt_ledger.history.identify.invocation import LOGGED, UNKNOWN, Invocation, Label, by_folder, nearest_in, nearness
from dbt_ledger.history.identify.matching import Builders
from dbt_ledger.history.identify.names import EnvironmentNames
from dbt_ledger.history.identify.placements import Placements


def assign_environments(
    invocations: list[Invocation], labels: Iterable[Label], placements: Placements, names: EnvironmentNames
) -> None:
    _by_label(invocations, labels, placements)
    by_project: dict[str, list[Invocation]] = defaultdict(list)
    for invocation in invocations:
        by_project[invocation.project].append(invocation)
    for timeline in by_project.values():
        _by_platform_or_target(timeline)
        _by_renamed_location(timeline, placements, names)
        _rename(timeline, names)
        _by_logged_target(timeline, placements, names)
        _rename(timeline, names)
        _by_location(timeline, placements, names)
        _by_same_target(timeline)
        _by_command(timeline)
        _by_default_target(timeline)
        _by_folder_neighbour(timeline)
        _rename(timeline, names)


def _name(invocation: Invocation, environment: str, source: str) -> None:
    """Give an invocation its environment, unless an earlier rule has."""
    if not invocation.environment:
        invocation.environment = environment
        invocation.environment_source = source


def _rename(timeline: list[Invocation], names: EnvironmentNames) -> None:
    """Apply the user's renames. Each gives a name that is final."""
    for invocation in timeline:
        new_name = names.renamed(invocation.project, invocation.environment)
        if new_name != invocation.environment:
            invocation.environment, invocation.environment_source = new_name, "label"
        invocation.own_environment = new_name


def _by_renamed_location(timeline: list[Invocation], placements: Placements, names: EnvironmentNames) -> None:
    """A location that the user has named keeps that name, whichever target builds there later."""
    if not names.renames:
        return
    for invocation, placement in placements.of_all(timeline).items():
        if names.renamed(invocation.project, placement.name) != placement.name:
            _name(invocation, placement.name, "location")


def _by_label(invocations: list[Invocation], labels: Iterable[Label], placements: Placements) -> None:
    """Apply each label to the newest invocation of its folder, and to the others there that build where it does."""
    owner = {file.file_id: invocation for invocation in invocations for file in invocation.files}
    # The last correction wins, else the first label.
    for label in sorted(labels, key=lambda label: -label.label_id if label.is_correction else label.label_id):
        invocation, newest = owner.get(label.file_id), owner.get(label.newest_file_id)
        if not (invocation and newest and invocation.project == newest.project):
            continue
        if invocation is newest or placements.are_same(invocation, newest):
            _name(invocation, label.environment, "label")
            invocation.is_corrected |= label.is_correction


def _by_platform_or_target(timeline: list[Invocation]) -> None:
    # Only some runs give the name of the platform's environment beside its id.
    name_of_id = {}
    for invocation in timeline:
        if invocation.variable("platform_environment"):
            name_of_id[invocation.variable("platform_environment_id")] = invocation.variable("platform_environment")

    for invocation in timeline:
        platform_id = invocation.variable("platform_environment_id")
        target = invocation.fact("target")
        if platform_id:
            _name(invocation, name_of_id.get(platform_id, platform_id), "platform")
        elif invocation.variable("platform_environment"):
            _name(invocation, invocation.variable("platform_environment"), "platform")
        elif target and target != "default":
            _name(invocation, target, "target")


def _by_logged_target(timeline: list[Invocation], placements: Placements, names: EnvironmentNames) -> None:
    """Name a run after the target that its log gives, if that may have been typed or if another run typed it.

    An imported run is named after its target in any case.
    A run that builds where a named environment does is left to join that. A location also keeps its own name if the
    target's would change whether it is production, since many schedulers run under a default target called `dev`.
    """
    typed = {invocation.fact("target") for invocation in timeline}
    placed = placements.of_all(timeline)
    builders = Builders[str](placements)
    for invocation, placement in placed.items():
        if invocation.environment:
            builders.add(invocation, placement, invocation.environment)
    for invocation, placement in placed.items():
        target = invocation.fact("profile_target")
        if invocation.environment or target in (None, "default"):
            continue
        if names.outranks(invocation.project, placement.name, target):
            continue
        is_a_name = target in typed or invocation.hides_its_options or invocation.is_imported
        if is_a_name and not any(builders.matches(invocation, placement)):
            _name(invocation, target, LOGGED)


def _by_location(timeline: list[Invocation], placements: Placements, names: EnvironmentNames) -> None:
    """Join the environment that builds in the same schemas, a named one first. Else begin one named after them."""
    placed = placements.of_all(timeline)
    # A group is an environment, after whether it is known only by its location.
    builders = Builders[tuple[bool, str]](placements)
    for invocation in timeline:
        if invocation.environment and invocation in placed:
            builders.add(invocation, placed[invocation], (False, invocation.environment))
    for invocation, placement in placed.items():
        if invocation.environment:
            continue
        matches = [
            (is_unnamed, _is_unlikely(invocation, other, names), nearness(invocation, other), environment)
            for (is_unnamed, environment), other in builders.matches(invocation, placement)
        ]
        is_unnamed, environment = True, placement.name
        if matches:
            is_unnamed, *_, environment = min(matches)
        _name(invocation, environment, "location")
        builders.add(invocation, placement, (is_unnamed, environment))


def _is_unlikely(invocation: Invocation, other: Invocation, names: EnvironmentNames) -> bool:
    """sources.json gives no target. So a check is not taken for a developer's, unless it is in that one's folder."""
    if invocation.results or not invocation.file("sources", "freshness"):
        return False
    shares_a_folder = not set(invocation.folders).isdisjoint(other.folders)
    return not (shares_a_folder or names.may_be_production(other.project, other.environment, other.environment))


def _by_same_target(timeline: list[Invocation]) -> None:
    """Put a run that names no relation with the runs of its folder that used the same target, if they agree.

    If the runs there are known to have used only other targets, it is named after its own.
    """
    known_in = by_folder(one for one in timeline if one.environment and one.used_target)
    for invocation in timeline:
        target = invocation.used_target
        if invocation.environment or not target:
            continue
        beside = [other for folder in invocation.folders for other in known_in[folder]]
        environments = {other.environment for other in beside if other.used_target == target}
        if len(environments) == 1:
            _name(invocation, min(environments), "folder")
        elif beside and not environments and target != "default":
            _name(invocation, target, "target")


def _by_command(timeline: list[Invocation]) -> None:
    """Put a command that died with no --target and no label among others that had neither, in its folder if any did."""
    located = {invocation for invocation in timeline if invocation.environment_source == "location"}
    environments_in: dict[int, set[str]] = defaultdict(set)
    for folder, found in by_folder(located).items():
        environments_in[folder] = {invocation.environment for invocation in found}

    def beside(invocation: Invocation) -> set[str]:
        return {name for folder in invocation.folders for name in environments_in[folder]}

    pool = [one for one in timeline if one in located or (not one.environment and one.has_only_our_records)]
    for invocation, environment in list(guess_groups(pool, lambda other: other.environment, beside)):
        _name(invocation, environment, "folder" if beside(invocation) else "command")


def _by_default_target(timeline: list[Invocation]) -> None:
    """Put a logged run with no --target where the others in its folder went, else under the target that dbt used."""
    logged = [invocation for invocation in timeline if invocation.file("log") and not invocation.fact("target")]
    # Those whose log names the target go first, so that the others can follow them.
    with_target = [invocation for invocation in logged if invocation.fact("profile_target")]
    for waiting in (with_target, logged):
        named_in = by_folder(invocation for invocation in logged if invocation.environment)
        for invocation in waiting:
            beside = nearest_in(invocation, [named_in[folder] for folder in invocation.folders])
            target = invocation.fact("profile_target")
            if beside and (not target or beside.fact("profile_target") in (None, target)):
                _name(invocation, beside.environment, "folder")
            elif target and target != "default":
                _name(invocation, target, "target")


def _by_folder_neighbour(timeline: list[Invocation]) -> None:
    """Give an invocation that names no relation the environment of its nearest neighbour in the same folder."""
    named_in = by_folder(invocation for invocation in timeline if invocation.environment)
    environments = {invocation.environment for invocation in timeline} - {""}
    for invocation in timeline:
        if invocation.environment:
            continue
        folders = () if invocation.has_only_our_records else invocation.folders
        beside = nearest_in(invocation, [named_in[folder] for folder in folders])
        if beside:
            _name(invocation, beside.environment, "folder")
        elif len(environments) == 1:
            _name(invocation, min(environments), "only_environment")
        else:
            _name(invocation, UNKNOWN, UNKNOWN)
