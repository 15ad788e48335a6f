"""Several writers on one ledger, among readers that stay or come and go."""

import subprocess
import sys
from contextlib import ExitStack

from support.history import rows
from support.holder import ask, held

# Each commit numbers itself by what it finds, so one that is lost or doubled shows. It prints how often it had a copy.
_WRITER = """
import sys
try:
    from dbt_ledger.store.connection import open_for_writing  # Release 0.2.0.
except ImportError:
    from dbt_ledger.store.connection import write_file
    from dbt_ledger.store.schema import Installer
    def open_for_writing(db, wait):  # With no upgrade, which would shut that release out.
        return write_file(db, wait, Installer(None, lambda ledger: True, None), create=False)
db, name, count = sys.argv[1:]
swaps = 0
for _ in range(int(count)):
    with open_for_writing(db, 300) as ledger:
        ledger.execute("insert into commits select count(*), ? from commits", [name])
        swaps += ledger.value("select path <> ? from duckdb_databases() where database_name = 'ledger'", [db])
print(swaps)
"""
# Another program, which knows only DuckDB's own lock. It attaches the file as the manual says, since with
# `duckdb.connect(db)` two such programs lose commits even to each other.
_PLAIN_WRITER = """
import duckdb, sys, time
db, name, count = sys.argv[1:]
for _ in range(int(count)):
    connection = duckdb.connect()
    while True:
        try:
            connection.execute(f"attach '{db}' as ledger (type duckdb); use ledger")
            break
        except duckdb.Error as error:
            assert "Could not set lock" in str(error), error
            time.sleep(0.03)
    connection.execute("insert into commits select count(*), ? from commits", [name])
    connection.close()
    time.sleep(0.1)
print(0)
"""
_READER = """
import dbt_ledger, random, select, sys
latest = 0
while not select.select([sys.stdin], [], [], random.uniform(0, 0.2))[0]:
    with dbt_ledger.connect(sys.argv[1], wait=300) as connection:
        first = connection.sql("select number from commits order by all").fetchall()
        select.select([sys.stdin], [], [], random.uniform(0, 0.3))
        assert connection.sql("select number from commits order by all").fetchall() == first
    assert first == [(number,) for number in range(len(first))] and len(first) >= latest
    latest = len(first)
"""


def race(db, *, writers, commits, plain_writers=0, released_writer=None):
    """Check that every commit lands once, and return how many went through a copy.

    `released_writer` is the environment in which Python finds an earlier release.
    """
    with held(db) as holder:
        ask(holder, "create table commits (number int, writer text)")
    programs = [(_WRITER, None)] * writers + [(_PLAIN_WRITER, None)] * plain_writers
    if released_writer:
        programs.append((_WRITER, released_writer))

    with ExitStack() as stack:

        def start(program, *words, **options):
            command = [sys.executable, "-c", program, db, *map(str, words)]
            return stack.enter_context(subprocess.Popen(command, **options))

        idle = stack.enter_context(held(db, read_only=True))
        readers = [start(_READER, stdin=subprocess.PIPE) for _ in range(2)]
        started = [
            start(program, name, commits, stdout=subprocess.PIPE, env=environment)
            for name, (program, environment) in enumerate(programs)
        ]
        printed = [writer.communicate()[0] for writer in started[: writers + plain_writers]]
        for reader in readers:
            reader.communicate()
        # That release waits for readers, and so may get its turn only now.
        printed += [writer.communicate()[0] for writer in started[writers + plain_writers :]]
        assert [process.returncode for process in (*started, *readers)] == [0] * (len(started) + 2)
        assert ask(idle, "select count(*) from commits") == [(0,)]

    assert rows(db, "select number from commits order by all") == [(n,) for n in range(commits * len(programs))]
    assert rows(db, "select count(*) from commits group by writer") == [(commits,)] * len(programs)
    return sum(map(int, printed))
