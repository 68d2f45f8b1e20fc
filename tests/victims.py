"""A forked process that meets a fault at its Nth step: just before or after a statement, a commit or a file call.

It is forked from the test's own process, which has everything loaded, so it starts in milliseconds.
"""

import itertools
import os
import signal
import socket
import sys
import traceback
from contextlib import suppress

import psycopg

from slowwave.store import connections, store

STATEMENT, COMMIT, FILE, ACKNOWLEDGED = "s", "c", "f", "!"
_SECONDS_TO_LIVE = 300
# Whether these are sent depends on the pool's threads, or on when autovacuum last ran.
_UNCOUNTED = (
    "",
    connections._SETTINGS,
    *(store.SQL[name].format(table=table) for name in ("has_more_than", "analyze") for table in store._BULK_TABLES),
)

_used = set()


def kill():
    os.kill(os.getpid(), signal.SIGKILL)


def cut_connections():
    for connection in _used:
        with suppress(psycopg.OperationalError, OSError), socket.socket(fileno=os.dup(connection.fileno())) as line:
            line.shutdown(socket.SHUT_RDWR)  # unless it is closed already


class Victim:
    def __init__(self, work, moment=None, fault=kill):
        """`work` is given a function to call whenever it has acknowledged something."""
        reading, self._writing = os.pipe()
        self.pid = os.fork()
        if not self.pid:
            self._live(work, moment, fault)
        os.close(self._writing)
        self._reading = reading

    def end(self):
        """Waits for it, and gives its trace: a letter for each step and each acknowledgement."""
        with os.fdopen(self._reading) as pipe:
            trace = pipe.read()
        status = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        assert status in (0, -signal.SIGKILL), "it hung, or ended with a traceback"
        return trace

    def _live(self, work, moment, fault):
        try:
            signal.alarm(_SECONDS_TO_LIVE)
            connections._pool.cache_clear()  # Those connections are the parent's.
            self._watch(moment, fault)
            work(lambda: self._tell(ACKNOWLEDGED))
            os._exit(0)
        except BaseException:
            traceback.print_exc(file=sys.__stderr__)
            os._exit(1)

    def _tell(self, letter):
        os.write(self._writing, letter.encode())

    def _watch(self, moment, fault):
        passed, striking = itertools.count(), False

        def step(kind):
            nonlocal striking
            if kind and not striking:
                self._tell(kind)
                if next(passed) == moment:
                    striking = True
                    fault()
                    striking = False

        def watch(owner, name, kind_of):
            original = getattr(owner, name)

            def watched(*arguments, **options):
                step(kind := kind_of(*arguments))
                result = original(*arguments, **options)
                step(kind)
                return result

            setattr(owner, name, watched)

        watch(psycopg.Cursor, "execute", _kind_of_statement)
        watch(psycopg.Transaction, "__exit__", lambda *arguments: COMMIT)
        for name in ("open", "chmod", "fsync", "replace", "unlink"):
            watch(os, name, _kind_of_file_call)


def _kind_of_statement(cursor, query, *parameters):
    _used.add(cursor.connection)
    return None if query in _UNCOUNTED else STATEMENT


def _kind_of_file_call(file, *others):
    """The locks in slowwave's home do not count."""
    return None if str(file).startswith(os.environ["SLOWWAVE_HOME"]) else FILE
