"""Name each invocation's project. Only a manifest states it."""

from collections import defaultdict

from dbt_ledger.store.settling.evidence import UNKNOWN, Invocation, nearest_first, nearest_in, nearness


def assign_projects(invocations: list[Invocation]) -> None:
    stated: dict[str, list[Invocation]] = defaultdict(list)
    projects_with: dict[str, set[str]] = defaultdict(set)
    for invocation in invocations:
        if project := invocation.fact("project_name"):
            invocation.project = project
            stated[project].append(invocation)
            for package in invocation.files[0].packages:
                projects_with[package].add(project)

    for invocation in invocations:
        if not invocation.project and (packages := _packages(invocation)):
            invocation.project = _project_sharing(invocation, packages, projects_with, stated) or packages[0]

    by_folder: dict[int, list[Invocation]] = defaultdict(list)
    for invocation in invocations:
        for folder in invocation.folders if invocation.project else ():
            by_folder[folder].append(invocation)
    projects = {invocation.project for invocation in invocations} - {""}
    fallback = min(projects) if len(projects) == 1 else UNKNOWN
    for invocation in invocations:
        if not invocation.project:  # It names no node at all.
            beside = nearest_in(invocation, [by_folder[folder] for folder in invocation.folders])
            invocation.project = beside.project if beside else fallback


def _packages(invocation: Invocation) -> list[str]:
    return list(dict.fromkeys(package for file in invocation.files for package in file.packages))


def _project_sharing(
    invocation: Invocation,
    packages: list[str],
    projects_with: dict[str, set[str]],
    stated: dict[str, list[Invocation]],
) -> str | None:
    # Many projects install the same package. A candidate has all the file's packages, or is named like one of them.
    candidates = set.intersection(*(projects_with[package] for package in packages)) or stated.keys() & packages
    nearest = [next(nearest_first(stated[project], invocation.started_at)) for project in candidates]
    best = min(
        nearest,
        key=lambda other: (other.folders.isdisjoint(invocation.folders), nearness(invocation, other)),
        default=None,
    )
    return best.project if best else None
