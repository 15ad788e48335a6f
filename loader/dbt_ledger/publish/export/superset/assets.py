"""Spell dashboard.yml out in Superset's import format: a file for each dataset and chart, and one for the dashboard."""

from collections.abc import Callable
from typing import Any

from dbt_ledger.common.json_output import to_json

Asset = dict[str, Any]
Uuid = Callable[[str], str]


def assets(design: Asset, column_types: dict[str, dict[str, str]], schema: str | None, uuid: Uuid) -> dict[str, Asset]:
    files = {
        f"datasets/{name}": _dataset(name, dataset, column_types[name], schema, uuid)
        for name, dataset in design["datasets"].items()
    }
    charts = [chart for row in design["rows"] for chart in row.get("charts", [])]
    files |= {f"charts/{number}": _chart(chart, uuid) for number, chart in enumerate(charts)}
    files["dashboards/dashboard"] = {
        "dashboard_title": design["title"],
        "uuid": uuid("dashboard"),
        "published": True,
        "css": design["css"],
        "position": _position(design["rows"], uuid),
        "metadata": design["metadata"] | {"native_filter_configuration": _filters(design, uuid)},
    }
    return files


def _dataset(name: str, dataset: Asset, types: dict[str, str], schema: str | None, uuid: Uuid) -> Asset:
    return {
        # A Superset that keeps its settings in SQLite refuses a name twice, even for another database.
        "table_name": f"dbt_{name}_{uuid('database')[:6]}",
        "uuid": uuid(f"dataset {name}"),
        "database_uuid": uuid("database"),
        "schema": schema,
        "sql": dataset["sql"],
        "main_dttm_col": "day" if "day" in types else None,
        "columns": [
            {
                "column_name": column,
                "verbose_name": dataset.get("labels", {}).get(column, column.replace("_", " ").capitalize()),
                "type": "DOUBLE PRECISION" if data_type == "DOUBLE" else data_type,
                "is_dttm": data_type in ("DATE", "TIMESTAMP"),
            }
            for column, data_type in types.items()
        ],
        "metrics": [{"metric_name": label, "expression": sql} for label, sql in dataset.get("metrics", {}).items()],
    }


def _chart(chart: Asset, uuid: Uuid) -> Asset:
    params = {key: value for key, value in chart.items() if key not in ("title", "about", "dataset", "width")}
    # Superset reads an order as JSON within JSON.
    order = params.pop("order", [])
    params["order_by_cols"] = [to_json(term).decode() for term in order]
    axes = [params["x_axis"]] if "x_axis" in params else []
    query = {
        "columns": params.get("all_columns") or [*axes, *params.get("groupby", [])],
        "metrics": [params["metric"]] if "metric" in params else params.get("metrics"),
        "orderby": order,
        "row_limit": params.get("row_limit"),
    }
    return {
        "slice_name": chart["title"],
        "description": chart.get("about"),
        "uuid": uuid(f"chart {chart['title']}"),
        "dataset_uuid": uuid(f"dataset {chart['dataset']}"),
        "viz_type": params["viz_type"],
        "params": params,
        # A browser builds its own query. Superset's API and its emailed reports need this one.
        "query_context": to_json({"datasource": {}, "form_data": params, "queries": [query]}).decode(),
    }


def _position(rows: list[Asset], uuid: Uuid) -> Asset:
    position: Asset = {"DASHBOARD_VERSION_KEY": "v2", "ROOT_ID": {"type": "ROOT", "id": "ROOT_ID", "children": []}}

    def add(kind: str, parent: str, meta: Asset) -> str:
        name = "GRID_ID" if kind == "GRID" else f"{kind}-{len(position)}"
        parents = [*position[parent].get("parents", []), parent]
        position[name] = {"type": kind, "id": name, "children": [], "parents": parents, "meta": meta}
        position[parent]["children"].append(name)
        return name

    grid = add("GRID", "ROOT_ID", {})
    for row in rows:
        if "heading" in row:
            heading = {"text": row["heading"], "headerSize": "MEDIUM_HEADER", "background": "BACKGROUND_TRANSPARENT"}
            add("HEADER", grid, heading)
        parent = add("ROW", grid, {"background": "BACKGROUND_TRANSPARENT"})
        for chart in row["charts"]:
            size = {"width": chart["width"], "height": row["height"]}
            add("CHART", parent, size | {"chartId": len(position), "uuid": uuid(f"chart {chart['title']}")})
    return position


def _filters(design: Asset, uuid: Uuid) -> list[Asset]:
    def targets(column: str | None) -> list[Asset]:
        return [{"column": {"name": column}, "datasetUuid": uuid("dataset environments")} if column else {}]

    return [
        {key: value for key, value in given.items() if key != "column"} | {"targets": targets(given.get("column"))}
        for given in design["filters"]
    ]
