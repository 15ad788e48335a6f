"""The conditions of `check` that are about coverage. Each returns its reasons to fail."""

from fractions import Fraction
from typing import NamedTuple

from dbt_ledger.store.environments import Place
from dbt_ledger.store.ledger import Ledger, Record


class Measure(NamedTuple):
    noun: str
    part: str
    whole: str

    def share(self, sums: Record) -> Fraction | None:
        return Fraction(sums[self.part], sums[self.whole]) if sums[self.whole] else None

    def told(self, sums: Record) -> str:
        return f"{sums[self.part]:,} of {sums[self.whole]:,} ({float(self.share(sums) or 0):.1%})"


DESCRIBED = Measure("described models", "described_nodes", "node_count")
TESTED = Measure("tested models", "tested_nodes", "node_count")
DOCUMENTED_COLUMNS = Measure("documented columns", "documented_columns", "column_count")
TESTED_COLUMNS = Measure("tested columns", "tested_columns", "column_count")
_NO_MODELS = "no manifest with models is recorded"


def low_coverage(ledger: Ledger, place: Place, measure: Measure, percent: float) -> list[str]:
    latest, _ = _coverage(ledger, place)
    if latest is None:
        return [_NO_MODELS]
    is_low = 100 * (measure.share(latest) or 0) < Fraction(str(percent))
    return [f"{measure.noun}: {measure.told(latest)}"] if is_low else []


def coverage_drop(ledger: Ledger, place: Place) -> list[str]:
    latest, earlier = _coverage(ledger, place)
    if latest is None:
        return [_NO_MODELS]
    drops = {
        measure: f"{measure.noun}: {measure.told(latest)}, down from {measure.told(before)} on {before['day']}"
        for measure in (DESCRIBED, TESTED, DOCUMENTED_COLUMNS, TESTED_COLUMNS)
        for before in earlier
        # The first catalog reveals the undeclared columns, which is no step back.
        if measure.whole == "node_count" or before["has_catalog"] == latest["has_catalog"]
        if (measure.share(latest) or 0) < (measure.share(before) or 0)
    }
    return list(drops.values())


def _coverage(ledger: Ledger, place: Place) -> tuple[Record | None, list[Record]]:
    states = ledger.records(
        "select * from _ledger.coverage_trend where place_id = ? order by day desc", [place.place_id]
    )
    return next((state for state in states if state["is_now"]), None), [s for s in states if not s["is_now"]]
