"""Read the files of each folder once, learn their secrets, and store those that are new."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cached_property

from dbt_ledger.artifacts.flatten.header import secrets_of
from dbt_ledger.artifacts.reading.artifact import Artifact, NotAnArtifactError, read_artifact
from dbt_ledger.artifacts.secrets.masking import Masker
from dbt_ledger.artifacts.secrets.settings import secret_variables
from dbt_ledger.common.errors import BadArtifactError
from dbt_ledger.ingest.file_loader import FileLoader
from dbt_ledger.ingest.files import File, Folder, FolderOutcome, FoundFile, Refusal, names_secrets
from dbt_ledger.store.files import find_by_bytes, note_sighting
from dbt_ledger.store.labels import label_folder, label_job, labelled_files
from dbt_ledger.store.ledger import Ledger
from dbt_ledger.store.stored_secrets import mask_results, mask_stored, swap_masked_variables

# A folder of many results is parsed twice rather than held in memory.
_MOST_BYTES_HELD = 64 * 2**20


class _OpenFile:
    """A file whose bytes are read, and parsed, at most once."""

    def __init__(self, file: File) -> None:
        self.file = file

    @cached_property
    def data(self) -> bytes:
        return self.file.read()

    @cached_property
    def artifact(self) -> Artifact:
        return read_artifact(self.data)

    def close(self) -> None:
        vars(self).pop("data", None)
        vars(self).pop("artifact", None)


class FolderLoader:
    """Stores folders within one transaction. A secret learnt from one folder is masked in all the others."""

    def __init__(self, ledger: Ledger, secrets: Iterable[str], swept: Iterable[str] = ()) -> None:
        self._ledger = ledger
        self._masker = Masker(secrets)
        self._learnt: set[str] = set()
        self._has_new_bytes = False
        self._nodes_by_secrets: defaultdict[frozenset[str], set[int]] = defaultdict(set)
        self.swept = set(swept)
        self.has_changed_evidence = False

    @property
    def secrets(self) -> Collection[str]:
        return self._masker.secrets

    def store(self, folder: Folder | Refusal) -> FolderOutcome:
        if isinstance(folder, Refusal):
            return FolderOutcome(refusals=[folder])
        outcome = FolderOutcome(list(folder.known))
        if not folder.files and not self._awaits_label(folder):  # Skip the database for a folder with nothing new.
            return outcome
        self._learn(set(folder.secrets) - self._masker.secrets)
        self._store_files(folder, outcome)
        file_ids = [found.file_id for found in outcome.files]
        if file_ids and (folder.job or folder.run_id):
            self.has_changed_evidence |= label_job(
                self._ledger, file_ids, folder.job, folder.run_id, folder.is_one_command
            )
        if file_ids and folder.label:
            self.has_changed_evidence |= label_folder(self._ledger, file_ids, folder.label, folder.is_one_command)
        outcome.secrets = self.secrets
        return outcome

    def sweep(self) -> None:
        """Mask the secrets that these folders revealed in text that was stored before."""
        if not self._has_new_bytes:
            return
        for secrets, nodes in self._nodes_by_secrets.items():
            mask_results(self._ledger, secrets, nodes)
        variables = {
            self._ledger.digest(os.fsencode(name)): secret
            for name, secret in secret_variables().items()
            if secret in self.secrets
        }
        # A sweep reads all stored text, so a variable that every load has had is not swept for again.
        masked = swap_masked_variables(self._ledger, sorted(variables))
        unmasked = {secret for name, secret in variables.items() if masked is not None and name not in masked}
        if due := (unmasked | self._learnt | self._masker.met) - self.swept:
            mask_stored(self._ledger, due)
            self.swept |= due

    def _awaits_label(self, folder: Folder) -> bool:
        return bool(folder.label) and any((found.file_id, folder.label) not in self._labels for found in folder.known)

    @cached_property
    def _labels(self) -> set[tuple[int, str]]:
        return labelled_files(self._ledger)

    def _store_files(self, folder: Folder, outcome: FolderOutcome) -> None:
        # The manifest comes first, so that results can point at its definitions as they are stored.
        files = [_OpenFile(file) for file in sorted(folder.files, key=lambda f: ("manifest" not in f.name, f.name))]
        loader = None
        for opened in files:
            try:
                fingerprint = self._ledger.digest(opened.data)
                if file_id := find_by_bytes(self._ledger, fingerprint):
                    found = FoundFile(opened.file.path, file_id, is_new=False)
                else:
                    artifact = opened.artifact  # Stray JSON stops here, before it can count as a new file.
                    loader = loader or self._begin_folder(folder, files)
                    opened.close()
                    found = self._store_file(loader, artifact, opened.file.path, outcome)
                    del artifact
            except BadArtifactError as error:
                if opened.file.must_be_artifact or not isinstance(error, NotAnArtifactError):
                    outcome.refusals.append(Refusal(opened.file.path, str(error)))
                continue
            finally:
                opened.close()  # Only one large file is in memory at a time.
            self.has_changed_evidence |= note_sighting(
                self._ledger, fingerprint, found.file_id, folder.location, is_new_file=found.is_new
            )
            outcome.files.append(found)

    def _begin_folder(self, folder: Folder, files: list[_OpenFile]) -> FileLoader:
        """Learn the folder's secrets before any of its text is stored."""
        held_bytes = 0
        for opened in (*files, *map(_OpenFile, folder.neighbours)):
            if names_secrets(opened.file.name):
                with suppress(BadArtifactError):
                    self._learn(secrets_of(opened.artifact, folder.keep))
                    held_bytes += len(opened.data)
                if held_bytes > _MOST_BYTES_HELD:
                    opened.close()
        self._has_new_bytes = True
        return FileLoader(self._ledger, self._masker, folder.keep, self._nodes_by_secrets)

    def _store_file(self, loader: FileLoader, artifact: Artifact, path: str, outcome: FolderOutcome) -> FoundFile:
        self._learn(secrets_of(artifact, loader.keep))
        loader.masker = self._masker
        found = FoundFile(path, *loader.store(artifact))
        if artifact.is_newer_than_known:
            outcome.warnings.append(
                f"{path} has {artifact.kind} schema v{artifact.schema_version}, newer than this dbt-ledger knows. "
                "It is loaded with its unknown fields kept."
            )
        return found

    def _learn(self, secrets: set[str]) -> None:
        self._learnt |= secrets
        self._masker = self._masker.also(secrets)
