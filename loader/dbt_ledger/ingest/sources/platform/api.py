"""The three requests that we make of the Administrative API, version 2."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from http import HTTPStatus
from typing import Any, Generic, TypeVar
from urllib.parse import urlsplit

import requests
from pydantic import BaseModel, ValidationError
from requests.adapters import HTTPAdapter
from urllib3.util import Retry

from dbt_ledger.artifacts.secrets.masking import MASK
from dbt_ledger.common.errors import LedgerError, UsageError
from dbt_ledger.common.json_output import to_json
from dbt_ledger.ingest.sources.platform.runs import PlatformRun

PAGE_SIZE = 100
# The rate limit locks an account out for five minutes, and does not always say so.
_LOCKOUT_SECONDS = 305
_CONNECT_AND_READ_SECONDS = (15, 300)
_ADDRESS = re.compile(r"(?:(https?)://)?([\w.-]+(?::\d+)?)(?:/api(?:/v2)?)?/?", re.ASCII)

T = TypeVar("T")


class ReplyError(LedgerError):
    """One request was answered with an error. Others may succeed."""


class NotFoundError(ReplyError):
    """What was asked for is not there, and may never be."""


class UnavailableError(LedgerError):
    """No request would succeed now."""


class _Reply(BaseModel, Generic[T]):
    data: T


class Api:
    def __init__(self, host: str, account_id: int, token: str, notify: Callable[[str], None]) -> None:
        self.url = f"{_origin(host)}/api/v2/accounts/{account_id}"
        self._token = token
        self._session = requests.Session()
        # As `auth`, the token takes precedence over ~/.netrc. requests drops it on a redirect to another origin.
        self._session.auth = self._authorize
        for scheme in ("https://", "http://"):
            self._session.mount(scheme, HTTPAdapter(max_retries=_retries(notify)))

    def close(self) -> None:
        self._session.close()

    def check_access(self, filters: Mapping[str, str]) -> None:
        self._data("runs/", {**filters, "limit": "1"}, list[PlatformRun])

    def runs_after(self, run_id: int, filters: Mapping[str, str]) -> Iterator[PlatformRun]:
        """Page by id. An offset would skip a run whenever an earlier one left the list."""
        query = {**filters, "order_by": "id", "limit": str(PAGE_SIZE)}
        while page := self._data("runs/", query | {"id__gt": str(run_id)}, list[PlatformRun]):
            if (ids := [run.id for run in page]) != sorted(ids) or ids[0] <= run_id:
                raise ReplyError(f"{self.url}/runs/ did not list the runs after {run_id} in the order of their ids")
            yield from page
            run_id = ids[-1]

    def run(self, run_id: int) -> PlatformRun:
        related = to_json(["run_steps", "environment", "trigger"]).decode()
        return self._data(f"runs/{run_id}/", {"include_related": related}, PlatformRun)

    def artifact(self, run_id: int, step: int, name: str) -> bytes | None:
        response = self._get(f"runs/{run_id}/artifacts/{name}", {"step": str(step)})
        return None if response.status_code == HTTPStatus.NOT_FOUND else self._content(response)

    def _authorize(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self._token}"
        return request

    def _data(self, path: str, query: Mapping[str, str], shape: type[T]) -> T:
        content = self._content(self._get(path, query))
        try:
            reply: _Reply[T] = _Reply[shape].model_validate_json(content)  # type: ignore[valid-type]
        except ValidationError as error:
            # Its own message quotes the reply.
            first = error.errors()[0]
            cause = ": ".join(filter(None, [".".join(map(str, first["loc"])), first["msg"]]))
            raise ReplyError(f"{self.url}/{path} did not answer as the dbt platform does: {cause}") from None
        return reply.data

    def _get(self, path: str, query: Mapping[str, str]) -> requests.Response:
        try:
            return self._session.get(f"{self.url}/{path}", params=query, timeout=_CONNECT_AND_READ_SECONDS)
        except requests.RequestException as error:
            raise UnavailableError(self._safe(f"{self.url}/{path} could not be fetched: {error}")) from None

    def _content(self, response: requests.Response) -> bytes:
        if response.status_code == HTTPStatus.OK:
            return response.content
        message = f"{response.url} answered {response.status_code} {response.reason}"
        with suppress(ValueError, LookupError, TypeError):
            message += f" ({response.json()['status']['user_message']})"
        if response.status_code == HTTPStatus.UNAUTHORIZED:
            message += ". Check the token, and that --host is your account's own host"
        if response.status_code == HTTPStatus.NOT_FOUND:
            raise NotFoundError(self._safe(message))
        is_general = response.status_code in (HTTPStatus.UNAUTHORIZED, HTTPStatus.TOO_MANY_REQUESTS)
        raise (UnavailableError if is_general else ReplyError)(self._safe(message))

    def _safe(self, message: str) -> str:
        """Remove the token, which a server may quote, and any URL's query, which may be signed."""
        return re.sub(r"\?\S*=\S*", "", message.replace(self._token, MASK))


def _origin(host: str) -> str:
    if not (address := _ADDRESS.fullmatch(host.strip().lower())):
        raise UsageError("--host must be your account's host alone, such as ab123.us1.dbt.com.")
    origin = f"{address[1] or 'https'}://{address[2]}"
    if address[1] == "http" and urlsplit(origin).hostname not in ("localhost", "127.0.0.1"):
        raise UsageError(f"The token would travel unencrypted to {origin}. Use https.")
    return origin


def _retries(notify: Callable[[str], None]) -> Retry:
    class Announced(Retry):
        def get_retry_after(self, response: Any) -> float | None:
            stated = super().get_retry_after(response)
            is_locked_out = sum(past.status == HTTPStatus.TOO_MANY_REQUESTS for past in self.history) in (2, 3)
            return _LOCKOUT_SECONDS if stated is None and is_locked_out else stated

        def sleep(self, response: Any = None) -> None:
            if response is not None and (seconds := self.get_retry_after(response)):
                notify(f"The dbt platform asks for a pause of {seconds:.0f} s. Waiting.")
            super().sleep(response)

    return Announced(
        total=5, other=0, backoff_factor=1, status_forcelist=(429, 500, 502, 503, 504), raise_on_status=False
    )
