import pytest

from support.command import dbt_ledger
from support.platform import ACCOUNT, TOKEN, Platform, serving


@pytest.fixture
def account(monkeypatch):
    platform = Platform()
    with serving(platform.answer) as origin:
        monkeypatch.setenv("DBT_CLOUD_HOST", origin)
        monkeypatch.setenv("DBT_CLOUD_ACCOUNT_ID", str(ACCOUNT))
        monkeypatch.setenv("DBT_CLOUD_API_TOKEN", TOKEN)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield platform


@pytest.fixture
def pull(account, db):
    def pull(*options, exit_code=0):
        result = dbt_ledger("pull", "--db", db, "--no-lineage", *options)
        assert result.returncode == exit_code, result.stderr
        return result

    return pull


@pytest.fixture
def pauses(monkeypatch):
    """The seconds that the HTTP client meant to sleep."""
    seconds = []
    monkeypatch.setattr("urllib3.util.retry.time", type("Clock", (), {"sleep": seconds.append}))
    return seconds
