"""The `evidence` section of config.json."""

from typing import Annotated

from msgspec import Meta

from ledger_gate.config.section import Section

_ADDRESS = Meta(
    pattern=r"^https?://[^\s@?#]+$",
    description="an http:// or https:// address with no password or query",
)
_PATH = Meta(pattern=r"^(/|~/)", description="a path that starts with / or ~/")

Days = Annotated[int, Meta(ge=1, le=3650)]


class OtlpSettings(Section, frozen=True):
    endpoint: Annotated[str, _ADDRESS]  # without /v1/logs
    # A JSON object of headers. Kept apart because config.json is copied and shown.
    headers_file: Annotated[str, _PATH] | None = None
    interval_seconds: Annotated[float, Meta(ge=1, le=3600)] = 15


class EvidenceSettings(Section, frozen=True):
    retention_days: Days = 30
    audit_days: Days = 90
    audit_file_megabytes: Annotated[float, Meta(ge=0.01, le=1024)] = 32
    otlp: OtlpSettings | None = None
