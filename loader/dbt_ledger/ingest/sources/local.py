"""Feed the load loop with folders and archives on this machine. What cannot be stored now is set aside."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from dbt_ledger.artifacts.secrets.settings import secrets_in_environment
from dbt_ledger.ingest.files import NO_LABELS, Folder, Labels, Refusal
from dbt_ledger.ingest.source import Arrival, Progress, Source
from dbt_ledger.ingest.sources.archives import Archive, unpack
from dbt_ledger.ingest.sources.listing import Found
from dbt_ledger.ingest.sources.pending.folder import pending_folder, set_aside, waiting


class LocalSource(Source):
    def __init__(
        self,
        found: Sequence[Found],
        db: str,
        *,
        labels: Labels = NO_LABELS,
        keep: Collection[str] = (),
        progress: Progress | None = None,
    ) -> None:
        self._found, self._db, self._labels, self._keep, self._progress = found, db, labels, keep, progress
        self._positions: dict[int, int] = {}
        self._unread = self._read()

    def folders(self) -> Iterator[Arrival]:
        return self._unread

    def on_storing(self, folder: Arrival) -> Arrival:
        if self._progress:
            self._progress(self._positions[id(folder)], len(self._found))
        return folder

    def on_abandoned(self, unstored: list[Arrival]) -> list[str]:
        lines = [
            f"{path}: {cause}"
            for item in chain(unstored, self._unread)
            for path, cause in ([item] if isinstance(item, Refusal) else set_aside(self._db, item))
        ]
        if waiting(self._db):
            lines.insert(0, f"The artifacts wait in {pending_folder(self._db)}, and the next load takes them in.")
        return lines

    def _read(self) -> Iterator[Arrival]:
        secrets = secrets_in_environment(self._keep)
        for position, item in enumerate(self._found):
            for folder in unpack(item) if isinstance(item, Archive) else [item]:
                if isinstance(folder, Folder):
                    folder = replace(self._labels.put_on(folder), keep=self._keep, secrets={*secrets, *folder.secrets})
                self._positions[id(folder)] = position
                yield folder
