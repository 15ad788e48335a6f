import pytest


def _node(unique_id, path, *parents, **fields):
    resource_type, package, *_, name = unique_id.split(".")
    return {
        "unique_id": unique_id,
        "resource_type": resource_type,
        "package_name": package,
        "name": name,
        "original_file_path": path,
        "fqn": [package, *path.split("/")[1:-1], name],
        "depends_on": {"nodes": list(parents), "macros": []},
        "raw_code": "select 1",
        "config": {},
        "unrendered_config": {},
        **fields,
    }


@pytest.fixture
def shop():
    """raw -> orders -> revenue -> board, with `users` also feeding `revenue`, and one test across orders and users."""
    nodes = [
        _node("model.shop.orders", "models/staging/orders.sql", "source.shop.app.raw", tags=["hourly"]),
        _node("model.shop.users", "models/staging/users.sql", patch_path="shop://models/staging/_staging.yml"),
        _node(
            "model.shop.revenue",
            "models/marts/revenue.sql",
            "model.shop.orders",
            "model.shop.users",
            config={"materialized": "table", "group": "finance"},
        ),
        _node("model.kit.days", "models/dates/days.sql"),
        _node("test.shop.has_user", "tests/has_user.sql", "model.shop.orders", "model.shop.users"),
        _node("test.shop.switched_off", "tests/switched_off.sql", "model.shop.orders", config={"enabled": False}),
    ]
    return {
        "metadata": {"project_name": "shop", "dbt_version": "1.11.0"},
        "nodes": {node["unique_id"]: node for node in nodes},
        "sources": {"source.shop.app.raw": _node("source.shop.app.raw", "models/_app.yml", source_name="app")},
        "exposures": {"exposure.shop.board": _node("exposure.shop.board", "models/_bi.yml", "model.shop.revenue")},
        "macros": {},
    }
