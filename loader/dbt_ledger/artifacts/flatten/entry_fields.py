"""The fields we use of a manifest entry, in one shape for every version of dbt. Other keys pass unchecked."""

from typing import Any

from msgspec import Struct, field

Tags = list[Any] | str | None


class Threshold(Struct):
    count: float | str | None = None
    period: str | None = None

    @property
    def seconds(self) -> float | None:
        unit = {"minute": 60, "hour": 3600, "day": 86400}.get((self.period or "").lower())
        return self.count * unit if unit and isinstance(self.count, float) else None


class FreshnessRule(Struct):
    warn_after: Threshold | None = None
    error_after: Threshold | None = None

    @property
    def seconds(self) -> tuple[float | None, float | None]:
        return (
            self.warn_after.seconds if self.warn_after else None,
            self.error_after.seconds if self.error_after else None,
        )


class Contract(Struct):
    enforced: bool | None = None


class Config(Struct):
    enabled: Any = None
    materialized: str | None = None
    severity: str | None = None
    group: str | None = None
    access: str | None = None
    tags: Tags = None
    meta: dict[str, Any] | None = None
    contract: Contract | None = None
    freshness: FreshnessRule | bool | None = None


class ColumnConfig(Struct):
    tags: Tags = None
    meta: dict[str, Any] | None = None


class DeclaredColumn(ColumnConfig):
    name: str | None = None
    description: str | None = None
    data_type: str | None = None
    constraints: Any = None
    config: ColumnConfig | None = None


class DependsOn(Struct):
    nodes: list[str] | None = None


class TestMetadata(Struct):
    name: str | None = None
    namespace: str | None = None
    kwargs: dict[str, Any] | None = None


class Owner(Struct):
    name: str | None = None
    email: list[str] | str | None = None


class Checksum(Struct):
    checksum: str | None = None


class EntryFields(Struct):
    resource_type: str | None = None
    name: str | None = None
    package_name: str | None = None
    database: str | None = None
    schema: str | None = None
    alias: str | None = None
    identifier: str | None = None
    source_name: str | None = None
    relation_name: str | None = None
    original_file_path: str | None = None
    patch_path: Any = None
    fqn: Any = None
    group: str | None = None
    access: str | None = None
    language: str | None = None
    version: str | int | float | None = None
    latest_version: str | int | float | None = None
    deprecation_date: str | None = None
    checksum: Checksum | str | None = None
    description: str | None = None
    tags: Tags = None
    meta: dict[str, Any] | None = None
    config: Config | None = None
    unrendered_config: dict[str, Any] | None = None
    contract: Contract | None = None
    constraints: Any = None
    columns: dict[str, DeclaredColumn] | None = None
    depends_on: DependsOn | None = None
    raw_code: str | None = None
    raw_sql: str | None = None
    macro_sql: str | None = None
    block_contents: str | None = None
    test_metadata: TestMetadata | None = None
    attached_node: str | None = None
    column_name: str | None = None
    unit_tested_model: Any = field(default=None, name="model")
    freshness: FreshnessRule | bool | None = None
    owner: Owner | None = None

    @property
    def parents(self) -> list[str]:
        return list(dict.fromkeys(self.depends_on.nodes or ())) if self.depends_on else []

    @property
    def code(self) -> str | None:
        return self.raw_code or self.raw_sql or self.macro_sql or self.block_contents

    @property
    def file_checksum(self) -> str | None:
        return (self.checksum.checksum if isinstance(self.checksum, Checksum) else self.checksum) or None

    @property
    def is_contract_enforced(self) -> bool:
        contracts = (self.contract, self.config.contract if self.config else None)
        return any(contract.enforced for contract in contracts if contract)
