"""The errors a user can act on. The command line shows them without a traceback."""


class LedgerError(Exception):
    """The work could not be done, for the reason in the message."""

    exit_code = 1

    @property
    def problems(self) -> list[str]:
        return [str(self)]


class UsageError(LedgerError):
    """The request itself is wrong."""

    exit_code = 2


class LedgerBusyError(LedgerError):
    """Another process holds the ledger."""

    exit_code = 75


class UnusableLedgerError(LedgerBusyError):
    """Waiting will not help, but a load sets its artifacts aside as it does for a busy ledger."""

    exit_code = 1


class DamagedLedgerError(UnusableLedgerError):
    """The ledger's file does not read back as it was written."""


class BadArtifactError(LedgerError):
    """A file cannot be read as a dbt artifact. The message is the cause; the caller knows the name."""
