"""Sending decisions to an OpenTelemetry collector, as events and as metrics."""

import socket
import time
from collections.abc import Callable
from http import HTTPStatus
from pathlib import Path

import requests
from opentelemetry.exporter.otlp.proto.http.log_exporter import OTLPLogExporter
from opentelemetry.exporter.otlp.proto.http.metric_exporter import OTLPMetricExporter
from opentelemetry.logs import LogRecord, SeverityNumber
from opentelemetry.sdk.logs import ReadableLogRecord
from opentelemetry.sdk.logs.export import LogRecordExportResult
from opentelemetry.sdk.metrics import Counter, Histogram, MeterProvider
from opentelemetry.sdk.metrics.export import (
    AggregationTemporality,
    InMemoryMetricReader,
    MetricExportResult,
)
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.util.instrumentation import InstrumentationScope

from ledger_gate import __version__
from ledger_gate.audit import otlp_progress
from ledger_gate.audit.lines import facts_of
from ledger_gate.base.errors import UserError
from ledger_gate.base.files import parse_json_object
from ledger_gate.config.evidence import OtlpSettings
from ledger_gate.store.database import Database, Row
from ledger_gate.store.journal import POLICY_CHANGE, local_identity
from ledger_gate.store.position import Position, rows_after

_NAME = "ledger-gate"
_BATCH = 1000
_COUNTED_BY = ("event", "verdict", "rule", "mode", "gate")
_TIMEOUT_SECONDS = 5
_DURATION_BOUNDS = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.05, 0.25, 1, 5)
_RETRYABLE = (429, 502, 503, 504)  # the OTLP specification forbids a retry after any other
# These say nothing of the batch, and would meet every other one: the address or the key is wrong.
# So the signal stops where it is, until the user changes something.
_MISCONFIGURED = (401, 403, 404, 405, 407)

Sender = Callable[[str, dict[str, str], list[Row], requests.Session], bool]


def send_due(database: Database, settings: OtlpSettings) -> None:
    """Send what each signal has not had. A batch that the collector rejects is not sent again."""
    progress, stamp = otlp_progress.load_or_begin(), otlp_progress.settings_stamp(settings)
    senders: dict[str, Sender] = {"logs": _send_events, "metrics": _send_metrics}
    for signal in progress.open_signals(stamp):
        progress.stopped.pop(signal, None)
        url = f"{settings.endpoint.rstrip('/')}/v1/{signal}"
        try:
            while rows := rows_after(database, progress.positions[signal], _BATCH):
                status = _rejection(senders[signal], url, _headers(settings), rows)
                if status in _MISCONFIGURED:
                    progress.stopped[signal] = stamp
                    raise UserError(
                        f"{url} answered {status}. Correct the address or the key, or save "
                        "config.json again, and they go on from the same record"
                    )
                if status:
                    lost = f"OTLP dropped {len(rows)} records, since {url} answered {status}"
                    progress.losses[signal] = otlp_progress.Loss(time.time(), lost)
                progress.positions[signal] = Position.of(rows[-1])
                progress.errors.pop(signal, None)
                otlp_progress.save(progress)
        except UserError as error:
            progress.errors[signal] = f"OTLP {signal} are waiting: {error}"
            otlp_progress.save(progress)


def _rejection(send: Sender, url: str, headers: dict[str, str], rows: list[Row]) -> int | None:
    """Send a batch. Returns the status that forbids a retry, if it got one."""
    statuses: list[int] = []  # the exporters report only success or failure
    with requests.Session() as session:
        session.hooks["response"].append(lambda reply, **_: statuses.append(reply.status_code))
        if send(url, headers, rows, session):
            return None
    if not statuses or statuses[-1] < HTTPStatus.BAD_REQUEST:
        raise UserError(f"{url} did not answer")
    if statuses[-1] in _RETRYABLE:
        raise UserError(f"{url} answered {statuses[-1]}")
    return statuses[-1]


def _headers(settings: OtlpSettings) -> dict[str, str]:
    if settings.headers_file is None:
        return {}
    path = Path(settings.headers_file).expanduser()
    try:
        written = parse_json_object(path.read_bytes(), path)
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None
    for name, value in written.items():
        if not (isinstance(value, str) and (name + value).isascii() and value.isprintable()):
            raise UserError(f"{path}: the header {name!r} must be one line of ASCII text")
    return {name.strip(): value.strip() for name, value in written.items()}


def _resource() -> Resource:
    instance = f"{local_identity().developer}@{socket.gethostname()}"
    return Resource(
        {"service.name": _NAME, "service.version": __version__, "service.instance.id": instance}
    )


def _send_events(
    url: str, headers: dict[str, str], rows: list[Row], session: requests.Session
) -> bool:
    resource, scope = _resource(), InstrumentationScope(_NAME, __version__)
    batch = [ReadableLogRecord(_event(row), resource, scope) for row in rows]
    exporter = OTLPLogExporter(url, headers=headers, timeout=_TIMEOUT_SECONDS, session=session)
    return exporter.export(batch) is LogRecordExportResult.SUCCESS


def _event(row: Row) -> LogRecord:
    facts = facts_of(row)
    kind = "policy_change" if row["event"] == POLICY_CHANGE else "decision"
    return LogRecord(
        timestamp=int(row["at"] * 1e9),
        event_name=f"ledger_gate.{kind}",
        severity_number=SeverityNumber.WARN if row["verdict"] == "deny" else SeverityNumber.INFO,
        body=" ".join(filter(None, (row["verdict"], row["tool"] or row["event"], row["rule"]))),
        attributes={f"ledger_gate.{name}": value for name, value in facts.items() if value},
    )


def _send_metrics(
    url: str, headers: dict[str, str], rows: list[Row], session: requests.Session
) -> bool:
    # Deltas, since each batch comes from a new process that knows no running total.
    reader = InMemoryMetricReader(dict.fromkeys((Counter, Histogram), AggregationTemporality.DELTA))
    provider = MeterProvider([reader], _resource(), shutdown_on_exit=False)
    meter = provider.get_meter(_NAME, __version__)
    decisions = meter.create_counter("ledger_gate.decisions", "{decision}", "Decisions made")
    durations = meter.create_histogram(
        "ledger_gate.decision.duration",
        "s",
        "Time that the checks took",
        explicit_bucket_boundaries_advisory=_DURATION_BOUNDS,
    )
    for row in rows:
        decisions.add(1, {name: row[name] for name in _COUNTED_BY})
        if row["microseconds"]:
            durations.record(row["microseconds"] / 1e6, {"event": row["event"], "via": row["via"]})
    data = reader.get_metrics_data()
    exporter = OTLPMetricExporter(url, headers=headers, timeout=_TIMEOUT_SECONDS, session=session)
    return data is None or exporter.export(data) is MetricExportResult.SUCCESS
