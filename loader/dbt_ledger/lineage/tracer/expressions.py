"""Find the inputs of an expression."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from sqlglot import exp

from dbt_ledger.lineage.tracer.relations import Field, Input, Relation, Rest, gap, merge
from dbt_ledger.lineage.tracer.scope import Scope

# The arguments that pick or order rows, and give no value.
_KEY_ARGUMENTS: dict[type, tuple[str, ...]] = {
    exp.Window: ("partition_by", "order", "spec"),
    exp.Filter: ("expression",),
    exp.Order: ("expressions",),
}
# These give back their argument, a list of it, or one element of it.
_WRAPPERS = (exp.Paren, exp.Bracket, exp.ArrayAgg, exp.AnyValue, exp.Limit, exp.Order, exp.IgnoreNulls, exp.HavingMax)
_TAKES_LAMBDA = re.compile(r"(list_|array_)?(transform|apply|filter|reduce)")
_DATE_PART = re.compile(
    r"(iso_?)?(year|quarter|month|week|day|hour|minute|(milli|micro|nano)?second)s?(of\w+|_?iso)?|date|epoch\w*|do[wy]"
    r"|(mon|tues|wednes|thurs|fri|satur|sun)day|decade|century|millennium|weekday|isodow"
    r"|[dhmnqswy]|yy|yyyy|yr|qq|qtr|mm|mon|wk|ww|dd|dw|dy|hh|hr|mi|min|ss|sec|ms|us|ns",
    re.IGNORECASE,
)
_TAKES_DATE_PART = re.compile(r"date|time|_day|day$", re.IGNORECASE)


def evaluate(node: exp.Expr, scope: Scope) -> Field:
    reader = _READERS.get(type(node))
    found = reader(node, scope) if reader else None
    if found is None:
        found = _from_children(node, scope)
        if isinstance(node, _WRAPPERS) and not any(index.is_string for index in node.expressions):
            return found._replace(members=_members(node, scope))
    return found


def function_name(node: exp.Expr | None) -> str:
    if isinstance(node, exp.Anonymous):
        return node.name.lower()
    return node.sql_name().lower() if isinstance(node, exp.Func) else ""


def _from_children(node: exp.Expr, scope: Scope) -> Field:
    values: set[Input] = set()
    keys: set[Input] = set()
    # A loop, not recursion: generated SQL chains thousands of `or` or `||`.
    pending = [(node, values)]
    while pending:
        node, inputs = pending.pop()
        key_arguments = _KEY_ARGUMENTS.get(type(node), ())
        for child in node.iter_expressions():
            into = keys if child.arg_key in key_arguments else inputs
            reader = _READERS.get(type(child))
            found = reader(child, scope) if reader else None
            if found is None:
                pending.append((child, into))
            else:
                into.update(found.values)
                keys.update(found.keys)
    return Field("", frozenset(values), frozenset(keys))


def _members(node: exp.Expr, scope: Scope) -> Relation | None:
    while isinstance(node, _WRAPPERS) and node.this is not None:
        node = node.this
    return evaluate(node, scope).members if isinstance(node, (exp.Column, exp.Struct)) else None


def _column(node: exp.Column, scope: Scope) -> Field:
    if isinstance(node.this, exp.Star):
        return _every_column(node, scope)
    parts = [part for part in map(node.args.get, ("catalog", "db", "table", "this")) if part]
    if isinstance(node.this, exp.Parameter):
        return _by_position(node.this, scope, scope.source(node.table))
    path = [scope.dialect.spell(part) for part in parts]
    if len(path) == 1 and _is_date_part(node) and not scope.knows(path[0]):
        return Field("", gap(f"{path[0]} could be a column or a date part")) if scope.may_know(path[0]) else Field()
    return scope.resolve(path)


def _is_date_part(node: exp.Column) -> bool:
    """Tell whether a column is really a date part, which sqlglot misreads in functions that it barely knows."""
    return (
        isinstance(node.parent, (exp.Anonymous, exp.NextDay, exp.PreviousDay))
        and bool(_DATE_PART.fullmatch(node.name))
        and bool(_TAKES_DATE_PART.search(function_name(node.parent)))
    )


def _word(node: exp.Var, scope: Scope) -> Field:
    """Trace a bare word: sqlglot takes the column in `date_trunc(grain, day)` for a date part."""
    is_unit = node.arg_key == "unit" or isinstance(node.parent, exp.Extract)
    if is_unit and not _DATE_PART.fullmatch(node.name) and scope.knows(node.name):
        return scope.resolve([node.name])
    return Field()


def _by_position(node: exp.Expr, scope: Scope, relation: Relation | None = None) -> Field:
    """Trace `$1` or `#1`. Any other parameter is a session variable."""
    if not node.name.isdigit():
        return Field()
    return at_position(relation or scope.row, int(node.name))


def at_position(relation: Relation, position: int) -> Field:
    if relation.is_open or not 0 < position <= len(relation.columns):
        return Field("", gap("it picks a column by position, and their order is unknown"))
    return relation.columns[position - 1]


def name_argument(node: exp.Expr | None) -> exp.Expr | None:
    """Return the argument of Snowflake's and Spark's `identifier(...)`."""
    if isinstance(node, exp.Anonymous) and function_name(node) == "identifier":
        return next(iter(node.expressions), None)
    return node.this if isinstance(node, exp.DynamicIdentifier) else None


def _named_by_string(node: exp.Expr, scope: Scope) -> Field | None:
    if not (name := name_argument(node)):
        return None
    if not name.is_string:
        return Field("", gap("it computes the name of a column"))
    return evaluate(exp.to_column(name.name, dialect=scope.dialect.parser), scope)


def _dot(node: exp.Dot, scope: Scope) -> Field | None:
    member = node.expression
    if isinstance(member, exp.Star):
        return _every_column(node, scope)
    if isinstance(member, exp.Identifier):
        return scope.member(evaluate(node.this, scope), scope.dialect.spell(member))
    path = _dotted_name(node.this, scope)
    if not path or not scope.dialect.has_methods:
        return None
    # `a.f()` is a method of column a, or a function in schema a.
    if scope.knows(path[0]) or (len(path) > 1 and scope.source(path[0])):
        return merge((scope.resolve(path), evaluate(member, scope)))
    if scope.may_know(path[0]) and path[0].lower() not in ("dbo", "main"):
        return evaluate(member, scope).doubted(f"{path[0]} could be a column or a schema")
    return None


def _dotted_name(node: exp.Expr, scope: Scope) -> list[str]:
    if isinstance(node, exp.Identifier):
        return [scope.dialect.spell(node)]
    if isinstance(node, exp.Dot) and isinstance(node.expression, exp.Identifier):
        start = _dotted_name(node.this, scope)
        return start and [*start, scope.dialect.spell(node.expression)]
    return []


def _lambda(node: exp.Lambda, scope: Scope) -> Field:
    names = [scope.dialect.spell(parameter) for parameter in node.expressions]
    if scope.dialect.has_json_arrow and len(names) == 1 and _is_json_path(node, scope):
        return merge((scope.resolve(names), evaluate(node.this, scope)))
    return evaluate(node.this, scope.binding(names, Field()))


def _is_json_path(node: exp.Lambda, scope: Scope) -> bool:
    """Tell whether a lambda is really a JSON path, as in `f(payload -> 'key')`."""
    call = node.parent
    if scope.dialect.parser == "duckdb" and call:
        is_method = isinstance(call.parent, exp.Dot)
        is_first = node.arg_key == "this" or (isinstance(call, exp.Anonymous) and node.index == 0)
        takes_lambda = _TAKES_LAMBDA.fullmatch(function_name(call)) and (is_method or not is_first)
        return not (takes_lambda or node.args.get("colon") or isinstance(call, exp.Columns))
    is_used = any(name.name == node.expressions[0].name for name in node.this.find_all(exp.Identifier))
    return scope.dialect.parser == "postgres" or not is_used


def _comprehension(node: exp.Comprehension, scope: Scope) -> Field:
    variables = [node.args.get(key) for key in ("expression", "position")]
    inside = scope.binding([variable.name for variable in variables if variable], Field())
    return merge(evaluate(part, scope if part.arg_key == "iterator" else inside) for part in node.iter_expressions())


def _struct(node: exp.Struct, scope: Scope) -> Field | None:
    if not all(isinstance(item, (exp.PropertyEQ, exp.Column)) and not item.is_star for item in node.expressions):
        return None
    return Relation(tuple(evaluate(item, scope).named(item.name) for item in node.expressions)).whole()


def _named_argument(node: exp.Expr, scope: Scope) -> Field:
    return evaluate(node.expression, scope)


def _window(node: exp.Window, scope: Scope) -> Field:
    found = _from_children(node, scope)
    seen = set()
    base: exp.Expr | None = node
    while base and base.alias.lower() not in seen:
        seen.add(base.alias.lower())
        if base := scope.windows.get(base.alias.lower()):
            found = merge((found, _from_children(base, scope)))
    return found


def _within_group(node: exp.WithinGroup, scope: Scope) -> Field | None:
    """Trace `within group`. Its order is the input of a percentile or a mode, but only sorts a list."""
    function = evaluate(node.this, scope)
    if isinstance(node.this, (exp.GroupConcat, exp.ArrayAgg)) or "agg" in function_name(node.this):
        return None
    return merge((function, *(evaluate(item, scope) for item in node.expression.expressions)))


def _same_value(node: exp.Expr, scope: Scope) -> Field | None:
    if (
        node.args.get("default")
        or node.args.get("format")
        or not isinstance(node.this, (exp.Column, exp.Cast, exp.Paren))
    ):
        return None
    return evaluate(node.this, scope)


def _count(node: exp.Count, scope: Scope) -> Field | None:
    return Field() if isinstance(node.this, exp.Star) else None


def _subquery(node: exp.Expr, scope: Scope) -> Field:
    relation = scope.tracing.read_query(node, scope)
    found = relation.whole()
    return Field("", found.values, found.keys | relation.filters | (relation.compared - found.values))


def _exists(node: exp.Exists, scope: Scope) -> Field | None:
    if not isinstance(node.this, exp.Query):
        return None
    return Field(keys=scope.tracing.read_query(node.this, scope).filters)


def _in(node: exp.In, scope: Scope) -> Field | None:
    """Trace `in`, including ClickHouse's `x in some_table`."""
    table = node.args.get("field")
    if not isinstance(table, exp.Column) or table.name.lower() not in scope.ctes or scope.knows(table.name):
        return None
    relation = scope.ctes[table.name.lower()]
    return merge((evaluate(node.this, scope), relation.whole(), Field(keys=relation.filters)))


def _every_column(node: exp.Expr, scope: Scope) -> Field:
    return expand(node, scope).whole()


def is_star(node: exp.Expr) -> bool:
    kind = type(node)
    return (
        kind is exp.Star
        or kind is exp.Columns
        or (kind is exp.Column and isinstance(node.this, exp.Star))
        or (kind is exp.Dot and isinstance(node.expression, exp.Star))
    )


def expand(node: exp.Expr, scope: Scope) -> Relation:
    """Return the columns that `*`, `t.*`, `struct.*` or `columns(...)` stands for."""
    if isinstance(node, exp.Columns):
        return _matching_columns(node.this, scope)
    if isinstance(node, exp.Star):
        return _modified(scope.row, node, scope)
    if isinstance(node, exp.Dot):
        return _modified(_fields_of(evaluate(node.this, scope)), node.expression, scope)
    path = [scope.dialect.spell(part) for part in map(node.args.get, ("catalog", "db", "table")) if part]
    return _modified(scope.source(".".join(path[-2:])) or _fields_of(scope.resolve(path)), node.this, scope)


def _fields_of(struct: Field) -> Relation:
    if struct.members is None:
        return Relation(rests=(Rest(None, struct.values, keys=struct.keys),))
    return Relation(
        tuple(column._replace(keys=column.keys | struct.keys) for column in struct.members.columns),
        tuple(rest._replace(keys=rest.keys | struct.keys) for rest in struct.members.rests),
    )


def _modified(relation: Relation, star: exp.Expr, scope: Scope) -> Relation:
    """Apply `exclude`, `replace`, `rename` and `ilike`."""
    spell = scope.dialect.spell
    if pattern := star.args.get("ilike"):
        wildcards = re.escape(pattern.name).replace("%", ".*").replace("_", ".")
        relation = _named_like(relation, f"(?i)^{wildcards}$")
    for column in star.args.get("except_") or ():
        source = scope.source(column.text("table"))
        excluded = scope.column_of(source or relation, spell(column.this if isinstance(column, exp.Column) else column))
        scope.tracing.mentions.update(excluded.values)
        if source and source.find(excluded.name):
            relation = replace(relation, columns=tuple(c for c in relation.columns if c is not excluded))
        else:
            relation = relation.without([excluded.name])

    changes: dict[str, Field] = {}
    for alias in star.args.get("replace") or ():
        changes[alias.alias.lower()] = evaluate(alias.this, scope).named(spell(alias.args["alias"]))
    for alias in star.args.get("rename") or ():
        old = changes.get(alias.this.name.lower()) or evaluate(alias.this, scope)
        changes[alias.this.name.lower()] = old.named(spell(alias.args["alias"]))
    if not changes:
        return relation
    columns = [changes.get(column.name.lower(), column) for column in relation.columns]
    columns += [column for name, column in changes.items() if not relation.find(name)]
    return replace(relation.hiding(changes), columns=tuple(columns))


def _matching_columns(pattern: exp.Expr, scope: Scope) -> Relation:
    if is_star(pattern):
        return expand(pattern, scope)
    if pattern.is_string:
        return _named_like(scope.row, pattern.name)
    if isinstance(pattern, exp.Array) and all(item.is_string for item in pattern.expressions):
        # They come in the table's order, not the list's.
        named = [scope.resolve([item.name]) for item in pattern.expressions]
        order = {id(column): position for position, column in enumerate(scope.row.columns)}
        if not scope.row.is_open:
            return Relation(tuple(sorted(named, key=lambda column: order.get(id(column), 0))))
    return _unknown_choice()


def _named_like(relation: Relation, pattern: str) -> Relation:
    # Warehouses use RE2, which reads POSIX classes and Python does not.
    if relation.is_open or "[:" in pattern:
        return _unknown_choice()
    try:
        return Relation(tuple(column for column in relation.columns if re.search(pattern, column.name)))
    except re.error:
        return _unknown_choice()


def _unknown_choice() -> Relation:
    return Relation(rests=(Rest(None, gap("it picks columns by a pattern that cannot be worked out")),))


def _nothing(node: exp.Expr, scope: Scope) -> Field:
    return Field()


def _table(node: exp.Table, scope: Scope) -> Field:
    return Field("", gap("it passes a whole table to a function"))


_READERS: dict[type, Callable[[Any, Scope], Field | None]] = {
    exp.Column: _column,
    exp.Var: _word,
    exp.Parameter: _by_position,
    exp.PositionalColumn: _by_position,
    exp.Dot: _dot,
    exp.Lambda: _lambda,
    exp.Comprehension: _comprehension,
    exp.Struct: _struct,
    exp.Window: _window,
    exp.WithinGroup: _within_group,
    exp.Count: _count,
    exp.Exists: _exists,
    exp.In: _in,
    exp.Table: _table,
    **dict.fromkeys((exp.PropertyEQ, exp.Kwarg), _named_argument),
    **dict.fromkeys((exp.Cast, exp.TryCast, exp.Paren), _same_value),
    **dict.fromkeys((exp.DynamicIdentifier, exp.Anonymous), _named_by_string),
    **dict.fromkeys((exp.Star, exp.Columns), _every_column),
    **dict.fromkeys((exp.Select, exp.Subquery, exp.Union, exp.Intersect, exp.Except), _subquery),
    **dict.fromkeys((exp.Literal, exp.DataType, exp.Identifier), _nothing),
}
