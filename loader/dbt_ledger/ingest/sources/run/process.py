"""Run a command with its streams and signals passed through."""

import os
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

_FORWARDED = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT") if hasattr(signal, name)]


class Relay:
    """Hands signals on to the command, and outlives them, so that what it wrote can still be saved."""

    def __init__(self) -> None:
        self.received: list[int] = []
        self._child: subprocess.Popen[bytes] | None = None

    @contextmanager
    def listening(self) -> Iterator[None]:
        # A signal that we were told to ignore, as under nohup, stays ignored for the command too.
        heeded = [number for number in _FORWARDED if signal.getsignal(number) is not signal.SIG_IGN]
        previous = {number: signal.signal(number, self._forward) for number in heeded}
        try:
            yield
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)

    def run(self, argv: list[str]) -> int:
        """Return the exit code as a shell would."""
        self._child = subprocess.Popen(argv, close_fds=False)
        for number in self.received:  # These came while it was starting.
            self._child.send_signal(number)
        code = self._child.wait()
        return 128 - code if code < 0 else code

    def _forward(self, number: int, _: FrameType | None) -> None:
        self.received.append(number)
        # Ctrl-C reaches the command by itself, and a second one would stop dbt from cancelling its queries.
        if self._child and not (number == signal.SIGINT and _is_in_foreground()):
            self._child.send_signal(number)


def _is_in_foreground() -> bool:
    if os.name == "nt":
        return True
    try:
        with open("/dev/tty", "rb", buffering=0) as terminal:  # noqa: PTH123
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False
