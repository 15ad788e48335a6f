"""Damage real artifacts at seeded places: each must load cleanly, or be refused by name and leave nothing."""

import json
import random
import tarfile
from functools import cache

import pytest

from dbt_ledger import LoadError, load
from dbt_ledger.ingest.demo import HISTORY
from support.answers import all_answers
from support.history import rows

WRONG = [
    None,
    True,
    -1,
    10**30,
    1e308,
    float("nan"),
    "",
    "text",
    "9999-12-31T23:59:59-23:00",
    [],
    [None],
    [[1]],
    {},
    {"a": []},
]
ROW_TABLES = ["manifest_pages", "results", "catalog_entries", "freshness_results"]


@cache
def originals():
    with tarfile.open(HISTORY) as archive:
        found = {}
        for member in archive:
            if (name := member.name.split("/")[-1]).endswith(".json") and name not in found:
                found[name] = json.load(archive.extractfile(member))
    manifest = found["manifest.json"]
    manifest["macros"] = dict(list(manifest["macros"].items())[:3])
    manifest["nodes"] = dict(list(manifest["nodes"].items())[::6])
    del manifest["parent_map"], manifest["child_map"]
    return found


def mutated(artifact, rng):
    if rng.random() < 0.1:
        text = json.dumps(artifact)
        return text[: rng.randrange(len(text))]
    holder = artifact
    while True:
        key = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        if not isinstance(holder[key], dict | list) or not holder[key] or rng.random() < 0.2:
            break
        holder = holder[key]
    if rng.random() < 0.3:
        del holder[key]
    else:
        holder[key] = rng.choice(WRONG)
    return json.dumps(artifact)


def check_mutations(name, seeds, folder, db):
    for seed in seeds:
        artifact = json.loads(json.dumps(originals()[name]))
        artifact["metadata"]["invocation_id"] = f"seed-{seed}"
        (folder / str(seed)).mkdir(parents=True)
        (folder / str(seed) / name).write_text(mutated(artifact, random.Random(seed)))

    with pytest.raises(LoadError) as refusal:
        load(folder, db=db)

    report = refusal.value.report
    assert report.added
    assert not [warning for warning in report.warnings if "lineage" in warning]
    paths = [file.path for file in (*report.added, *report.already_loaded, *report.refused)]
    assert sorted(paths) == sorted(str(folder / str(seed) / name) for seed in seeds)
    assert rows(db, "select count(*) from _ledger.files") == [(len(report.added),)]
    for table in ROW_TABLES:
        assert rows(db, f"from _ledger.{table} anti join _ledger.files using (file_id)") == []
    assert len(all_answers(db)["artifacts"]) == len(report.added)
