"""What a load did."""

from dataclasses import dataclass, field
from datetime import datetime

from dbt_ledger.common.errors import LedgerError
from dbt_ledger.ingest.files import Refusal


@dataclass(frozen=True)
class LoadedFile:
    path: str
    kind: str
    entry_count: int
    invocation_id: str
    project: str
    environment: str
    command: str | None
    started_at: datetime


@dataclass
class LoadReport:
    added: list[LoadedFile] = field(default_factory=list)
    already_loaded: list[LoadedFile] = field(default_factory=list)
    forgotten: list[str] = field(default_factory=list)
    refused: list[Refusal] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


class LoadError(LedgerError):
    """Some input was refused. All the rest is loaded, as `report` tells."""

    def __init__(self, report: LoadReport) -> None:
        super().__init__(report)
        self.report = report

    @property
    def problems(self) -> list[str]:
        return [f"{path}: {cause}" for path, cause in self.report.refused]

    def __str__(self) -> str:
        return "\n".join(self.problems)
