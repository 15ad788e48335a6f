"""A loopback stand-in for the runs endpoints of the Administrative API, after dbt Labs' OpenAPI description."""

import json
import re
import threading
from contextlib import contextmanager
from datetime import datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

TOKEN = "dbtc_stand-in-0123456789"
ACCOUNT = 7
RUNNING, SUCCESS, ERROR, CANCELLED = 3, 10, 20, 30
SETUP = ["Clone git repository", "Create profile from connection Snowflake", "Invoke dbt with `dbt deps`"]
ENVIRONMENTS = {31: "Production", 32: "Staging"}
# Of the parameters that the description lists. Any other is an error here, so that a misspelt one shows.
_EQUALITY_FILTERS = ("project_id", "environment_id", "job_definition_id")
_LIST_PARAMETERS = {*_EQUALITY_FILTERS, "created_at__range", "id__gt", "limit", "offset", "order_by"}
_RELATED = ("run_steps", "environment", "trigger")


class Request(NamedTuple):
    path: str
    query: dict
    authorization: str | None


class Step(NamedTuple):
    command: str
    artifacts: dict | None = None
    status: int = SUCCESS


@contextmanager
def serving(answer):
    """`answer` takes a Request and gives a status, a body and perhaps headers. Yields the server's origin."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            url = urlsplit(self.path)
            status, body, *headers = answer(
                Request(url.path, dict(parse_qsl(url.query)), self.headers["Authorization"])
            )
            content = body if isinstance(body, bytes) else json.dumps(body).encode()
            self.send_response(status)
            for name, value in ({"Content-Length": len(content)} | dict(*headers)).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def failure(status, message):
    return status, {"status": {"code": status, "is_success": False, "user_message": message}, "data": None}


class Platform:
    def __init__(self):
        self.runs, self.files, self.requests = {}, {}, []
        # Given a request, it may answer in the platform's place.
        self.interfere = lambda request: None

    def add(self, run_id, on, *steps, status=SUCCESS, setup=(SUCCESS,) * 3, schema_override=None, **fields):
        start = datetime.fromisoformat(on)
        named = [*zip(SETUP, setup, strict=False), *((f"Invoke dbt with `{s.command}`", s.status) for s in steps)]
        environment_id = fields.get("environment_id", 31)
        self.runs[run_id] = {
            "id": run_id,
            "account_id": ACCOUNT,
            "project_id": 21,
            "environment_id": environment_id,
            "job_definition_id": 41,
            "status": status,
            "git_sha": f"sha{run_id}",
            "git_branch": "main",
            "artifacts_saved": any(step.artifacts for step in steps),
            "created_at": f"{start}+00:00",
            "started_at": f"{start}.000001+00:00",
            "finished_at": None if status == RUNNING else f"{start + timedelta(hours=1)}+00:00",
            "environment": {"id": environment_id, "name": ENVIRONMENTS[environment_id]},
            "trigger": {"cause": "Scheduled", "schema_override": schema_override},
            "run_steps": [
                {"index": index, "name": name, "status": step_status, "logs": ""}
                for index, (name, step_status) in enumerate(named, start=1)
            ],
        } | fields
        target = {}  # A step offers all that lies in the target folder when it ends.
        for index, step in enumerate(steps, start=len(setup) + 1):
            target |= {f"{kind}.json": artifact for kind, artifact in (step.artifacts or {}).items()}
            self.files[run_id, index] = dict(target)

    def fetched_runs(self):
        """The runs whose details were asked for since the last call."""
        paths, self.requests = [request.path for request in self.requests], []
        return [int(found[1]) for path in paths if (found := re.search(r"/runs/(\d+)/$", path))]

    def answer(self, request):
        self.requests.append(request)
        if reply := self.interfere(request):
            return reply
        if request.authorization != f"Bearer {TOKEN}":
            return failure(401, f"Invalid token: {request.authorization}")
        route = re.fullmatch(rf"/api/v2/accounts/{ACCOUNT}/runs/(?:(\d+)/(?:artifacts/(.+))?)?", request.path)
        if not route or (route[1] and int(route[1]) not in self.runs):
            return failure(404, "The requested resource was not found.")
        if not route[1]:
            return self._list(request.query)
        run = self.runs[int(route[1])]
        if not route[2]:
            return 200, {"data": _with_only(run, json.loads(request.query.get("include_related", "[]")))}
        step = int(request.query.get("step", len(run["run_steps"])))
        file = self.files.get((run["id"], step), {}).get(route[2]) if run["artifacts_saved"] else None
        return failure(404, "The requested resource was not found.") if file is None else (200, file)

    def _list(self, query):
        limit, offset = int(query.get("limit", 100)), int(query.get("offset", 0))
        if limit > 100 or query.keys() - _LIST_PARAMETERS:
            return failure(400, "The request was invalid.")
        first, last = map(datetime.fromisoformat, json.loads(query.get("created_at__range", _ALWAYS)))
        runs = [
            _with_only(run, ())
            for run_id, run in sorted(self.runs.items())
            if run_id > int(query.get("id__gt", 0))
            and first <= datetime.fromisoformat(run["created_at"]) <= last
            and all(str(run[name]) == query[name] for name in _EQUALITY_FILTERS if name in query)
        ]
        page = runs[offset : offset + limit]
        return 200, {"data": page, "extra": {"pagination": {"count": len(page), "total_count": len(runs)}}}


_ALWAYS = '["0001-01-01T00:00Z", "9999-01-01T00:00Z"]'


def _with_only(run, related):
    return run | {name: [] if name == "run_steps" else None for name in _RELATED if name not in related}
