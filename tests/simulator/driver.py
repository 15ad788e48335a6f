"""Load a group of teams into one ledger, tick by tick, and have all that dbt-ledger says of them judged."""

from contextlib import nullcontext
from datetime import datetime
from random import Random

from simulator.alerts import listening
from simulator.artifacts import invocation_id, write_artifacts
from simulator.history import simulate
from simulator.judging import Judge
from simulator.ledger import FRESHNESS_JOB, Ledger
from simulator.outcome import CHECK, PAST_PROBLEMS, Kind, Outcome
from simulator.schedules import END, TICKS


class Group:
    """Teams that share a ledger under `root`, each as a project of its own."""

    def __init__(self, seeds, root):
        self.root, self.ledger = root, Ledger(root / "ledger.duckdb")
        self.outcome = Outcome()
        self.judges = {history.project: Judge(history, self.outcome) for history in map(simulate, seeds)}
        self._random = Random(seeds[0])
        self._folders = []  # Each with its label, and the time of its load.
        self._commands = []  # What the teams have told the ledger: the words, the project and the time.

    def play(self, *, with_alerts=True):
        self.outcome.happenings["teams"] += len(self.judges)
        with listening(self.ledger, self.judges, self.outcome) if with_alerts else nullcontext() as listener:
            for number, (before, now) in enumerate(zip([datetime.min, *TICKS], TICKS, strict=False)):
                self._load(before, now)
                living = [judge for judge in self.judges.values() if now in judge.history.verdicts]
                if not living:
                    continue
                self._declare(before, now)
                # `check` takes one project at a time, so the teams take turns.
                self._judge_the_present(now, living, living[number % len(living)])
                if listener:
                    listener.hear(now)
        self._judge_the_past()
        return self.outcome

    def incidents_after_reloading(self, projects, path):
        """Load those projects' files into a fresh ledger in another order, and only then make their declarations.

        Return their incidents as this ledger has them, and as the fresh one does.
        """
        fresh = Ledger(path)
        folders = [item for item in self._folders if item[0].parent.name in projects]
        commands = [command for command in self._commands if command[1] in projects]
        # A job can be accepted only while it is late, so what a team said up to then is said in its time.
        last_accepts = {project: now for words, project, now in commands if words[0] == "accept"}
        in_time = [command for command in commands if command[2] <= last_accepts.get(command[1], datetime.min)]
        for command in [*in_time, *(command for command in commands if command not in in_time), None]:
            due = folders
            if command in in_time:
                due = [item for item in folders if item[0].parent.name == command[1] and item[2] <= command[2]]
            fresh.load([item[:2] for item in due], Random(0), calls=4)
            folders = [item for item in folders if item not in due]
            if command:
                done = fresh.command(*command)
                assert done.returncode == 0, done.stderr
        answers = self.ledger.failure_incidents(END), fresh.failure_incidents(END)
        return [{project: incidents[project] for project in projects} for incidents in answers]

    def _load(self, after, until):
        folders = [item for judge in self.judges.values() for item in self._write(judge.history, after, until)]
        self.ledger.load(folders, self._random)
        self._folders += [(folder, label, until) for folder, label in folders]
        self.outcome.happenings["folders"] += len(folders)

    def _write(self, history, after, until):
        for event in history.events:
            if event.run and after < event.at <= until:
                run = event.run
                name = f"{run.started_at:%y%m%d-%H%M%S}-{run.argv[1]}-{invocation_id(run)[:8]}"
                folder = self.root / history.project / name
                if write_artifacts(run, folder, is_wrapped=history.is_wrapped):
                    yield folder, event.label

    def _declare(self, after, until):
        for judge in self.judges.values():
            for at, words, job in judge.history.declarations:
                if not after < at <= until:
                    continue
                if not job:
                    self._tell(judge, until, words)
                    continue
                runs = [event.run for event in judge.history.events if event.run and event.text.split(",")[0] == job]
                names = self.ledger.job_names([invocation_id(run) for run in runs])
                for name in names or [FRESHNESS_JOB if job == "freshness" else job]:
                    self._tell(judge, until, (words[0], name, *words[1:]))

    def _tell(self, judge, now, words):
        done = self.ledger.command(words, judge.history.project, now)
        self.outcome.happenings[f"uses of {words[0]}"] += 1
        if done.returncode:
            judge.note(Kind.REFUSED, CHECK, now, [" ".join(words), done.stderr.strip()])
        else:
            self._commands.append((words, judge.history.project, now))

    def _judge_the_present(self, now, living, whose_turn):
        (alarms,) = self.ledger.open_failures(now)
        accepting = []
        for judge in living:
            for alarm in judge.to_accept(now, alarms[judge.history.project]):
                # To accept one may end another too.
                if alarm.problem_id in {other.problem_id for other in alarms[judge.history.project]}:
                    self._tell(judge, now, ("accept", alarm.problem_id, "--reason", "We changed its schedule"))
                    accepting.append(judge)
                    (alarms,) = self.ledger.open_failures(now)
        for judge in living:
            judge.compare(CHECK, now, alarms[judge.history.project])
        for judge in dict.fromkeys([whose_turn, *accepting]):
            self._run_check(judge, now, alarms[judge.history.project])
        for project, summary in self.ledger.successes_of_dead_commands(now):
            self.judges[project].note(Kind.INCONSISTENT, CHECK, now, [summary, "but its job run is a success"])

    def _run_check(self, judge, now, alarms):
        done = self.ledger.command(("check",), judge.history.project, now)
        if done.returncode != int(bool(alarms)):
            output = (done.stdout + done.stderr).splitlines()
            judge.note(Kind.INCONSISTENT, CHECK, now, [*alarms, f"but check exits {done.returncode}:", *output])

    def _judge_the_past(self):
        incidents = self.ledger.failure_incidents(END)
        for project, judge in self.judges.items():
            judge.compare_incidents(incidents[project])
        for now, alarms in zip(TICKS, self.ledger.open_failures(*TICKS), strict=True):
            for project, judge in self.judges.items():
                verdict = judge.history.verdicts.get(now)
                if verdict and not verdict.is_mid_run:
                    judge.compare(PAST_PROBLEMS, now, alarms[project])
