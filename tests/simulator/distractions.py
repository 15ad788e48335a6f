"""Things that neither break nor mend production, though they may seem to. Each is a process of the world."""

from dataclasses import replace

from simulator.commands import EXECUTIONS, Command, selected
from simulator.edits import delete, edit_test, rename
from simulator.engine import Conditions, invoke
from simulator.schedules import DAY, HOUR, MINUTE
from simulator.verdicts import Plan


def pull_request(world):
    """Where production has no name, every environment is judged, so only a green one is harmless."""
    team, random = world.team, world.random
    is_red = team.names_production and random.random() < 0.5
    key = random.choice(world.project.of_kind("table", "incremental")).key
    branch = world.project.mended.edited(key, is_broken=is_red, revision=99)
    passes_for_prod = random.random() < 0.5
    target = team.target if passes_for_prod or not team.target else "ci"
    command = Command("build", ("state:modified+",), flags=("--defer",), target=target)
    modified = [node.key for node in branch.nodes if node != world.project.by_key[node.key]]
    run = invoke(branch, command, f"pr_{random.randrange(100, 999)}", world.now, Conditions(), modified=modified)
    yield from world.wait_for("a pull request", run, team.label if passes_for_prod else None)


def developer(world):
    """Work in a development schema on a few days in a row, and leave it as it is."""
    # A developer's own server may have production's schema names.
    target, schema = world.random.choice([("dev", "dbt_dev"), (None, "dbt_dev"), ("dev", world.schema)])
    for _ in range(world.random.randint(1, 4)):
        branch = world.project.mended.edited("orders", is_broken=world.random.random() < 0.5, revision=98)
        command = Command("build", (f"+{branch.by_key['revenue'].name}",), target=target)
        yield from world.wait_for("a developer", invoke(branch, command, schema, world.now, Conditions()), None)
        yield world.now + DAY


def staging(world):
    """A rehearsal of a release fails, under a name that has production's word in it."""
    command = Command("build", target=world.random.choice(["pre_prod", "non-prod", "prod-ci"]))
    branch = world.project.edited("orders", is_broken=True, revision=97)
    yield from world.wait_for("staging", invoke(branch, command, "staging", world.now, Conditions()), None)


def branch_compiled_as_production(world):
    """If production fails soon, wait for that. The branch lacks most of the project."""
    yield from _until_the_next_failure(world)
    tenant = world.team.jobs[0].tenant
    branch = world.project.mended.without(world.random.choice(["orders", "customers"]))
    command = world.team.in_production(Command("compile"), tenant)
    run = invoke(branch, command, world.schema_of(tenant), world.now, Conditions())
    yield from world.wait_for("a branch", run, world.team.label)


def old_branch_run_in_production(world):
    """If production fails soon, wait for that. Then build one sound model from a branch that lacks most nodes."""
    yield from _until_the_next_failure(world)
    yield world.now + world.random.randint(1, 5) * HOUR
    tenant = world.team.jobs[0].tenant
    faulty = world.truth.faults_of(tenant).nodes
    for key, lacking in world.random.sample([("customers", "orders"), ("orders", "customers")], 2):
        if key not in faulty:
            branch = world.project.mended.without(lacking)
            for test in branch.of_kind("test"):
                branch = branch.without(test.key)
            command = Command("run", (branch.by_key[key].name,))
            yield from world.in_production("an old branch", command, tenant, code=branch)
            return


def _until_the_next_failure(world):
    before, give_up_at = world.failures, world.now + 10 * DAY
    while world.failures == before and world.now < give_up_at:
        yield world.now + HOUR


def backfill(world):
    """Build one table for past weeks: a few at once, or one every few hours for up to three days."""
    tenant = world.team.jobs[0].tenant
    runs, gap = world.random.choice([(1, MINUTE), (3, MINUTE), (12, HOUR), (12, 4 * HOUR), (4, DAY)])
    start = world.now
    for week in range(1, runs + 1):
        command = Command("run", (world.project.by_key["orders"].name,), vars=(("week", f"2025-W{week:02}"),))
        yield from world.in_production("a backfill", command, tenant)
        yield max(world.now, start + week * gap)
    # Beside no job that builds the table, its runs are those of a new job that has died. Only the team can tell.
    if runs > 3 and not any(node.key == "orders" for job in world.team.jobs for node in world.intended_nodes(job)):
        world.truth.lateness.waive_table(tenant, "orders", world.now, Plan("a backfill ends", world.now, True))


def mistyped_command(world):
    tenant = world.team.jobs[0].tenant
    for flag in ("--ful-refresh", "--full-refresh"):
        command = Command("run", (world.project.by_key["orders"].name,), flags=(flag,))
        yield from world.in_production("by hand", command, tenant)


def reworded_selection(world):
    """Name the models that a job already runs."""
    job = world.random.choice(world.team.scheduled_jobs)
    for number, step in enumerate(job.steps):
        names = [node.name for node in selected(world.code_of(job).as_meant, replace(step, verb="run"))]
        if step.verb in EXECUTIONS and names:
            job.steps[number] = replace(step, select=tuple(names), exclude=())
    world.say(f"the selection of {job.name} is reworded")
    yield world.now


def job_behind(world):
    job = world.random.choice(world.team.scheduled_jobs)
    job.next_delay = HOUR
    world.say(f"the next run of {job.name} will start an hour late")
    yield world.now


def tidying(world):
    """Rename, edit or delete a node."""
    match world.random.randrange(3):
        case 0:
            rename(world, world.random.choice([n.key for n in world.project.nodes if n.is_model and not n.is_broken]))
        case 1:
            edit_test(world)
        case 2:
            delete(world, world.random.choice(["forecast", "revenue_has_id"]))
    yield world.now


def possible_distractions(team):
    """The distractions that can happen to the team. The commoner ones are listed twice."""
    return [
        *[pull_request, tidying, old_branch_run_in_production] * 2,
        branch_compiled_as_production,
        backfill,
        reworded_selection,
        job_behind,
        mistyped_command,
        *([developer, staging] if team.names_production else []),
    ]
