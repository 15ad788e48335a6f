"""What we use of the API's description of a run."""

from datetime import UTC, datetime, timedelta

from pydantic import BaseModel

SUCCESS, ERROR, CANCELLED = 10, 20, 30
# A run can be reported finished before its artifacts are saved. One that wrote none never has them saved.
_SAVING_TIME = timedelta(minutes=5)


class PlatformStep(BaseModel):
    index: int
    name: str
    status: int
    started_at: datetime | None = None
    finished_at: datetime | None = None


class PlatformEnvironment(BaseModel):
    name: str | None = None


class Trigger(BaseModel):
    schema_override: str | None = None
    github_pull_request_id: int | None = None
    gitlab_merge_request_id: int | None = None
    azure_pull_request_id: int | None = None
    non_native_pull_request_id: int | None = None

    @property
    def is_pull_request(self) -> bool:
        ids = (self.github_pull_request_id, self.gitlab_merge_request_id, self.azure_pull_request_id)
        has_id = any((*ids, self.non_native_pull_request_id))
        return has_id or (self.schema_override or "").lower().startswith("dbt_cloud_pr_")


class PlatformRun(BaseModel):
    id: int
    status: int
    created_at: datetime
    started_at: datetime | None = None
    finished_at: datetime | None = None
    artifacts_saved: bool | None = None
    project_id: int | None = None
    environment_id: int | None = None
    job_definition_id: int | None = None
    git_sha: str | None = None
    git_branch: str | None = None
    # Only a run that is asked for by its id has these.
    run_steps: list[PlatformStep] | None = None
    environment: PlatformEnvironment | None = None
    trigger: Trigger | None = None

    @property
    def is_over(self) -> bool:
        ended_at = self.finished_at or self.created_at
        has_had_time = datetime.now(UTC) - ended_at.replace(tzinfo=ended_at.tzinfo or UTC) > _SAVING_TIME
        return self.status in (SUCCESS, ERROR, CANCELLED) and (bool(self.artifacts_saved) or has_had_time)
