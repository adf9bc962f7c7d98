import json
import sys

import pytest
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import (
    ExportMetricsServiceRequest,
)

from tests.support.home import wait_until
from tests.support.server import LocalServer


class Collector(LocalServer):
    def __init__(self):
        super().__init__()
        self.status, self.bodies = 200, {"/v1/logs": [], "/v1/metrics": []}

    def respond(self, request):
        if (status := self.status) == 200:
            self.bodies[request.path].append(request.body)
        return status, b""

    def events(self):
        return [
            {pair.key: pair.value.string_value for pair in record.attributes}
            for body in self.bodies["/v1/logs"]
            for resource in ExportLogsServiceRequest.FromString(body).resource_logs
            for record in resource.scope_logs[0].log_records
            if record.event_name == "ledger_gate.decision"
        ]

    def count(self, verdict):
        return sum(
            point.as_int
            for body in self.bodies["/v1/metrics"]
            for resource in ExportMetricsServiceRequest.FromString(body).resource_metrics
            for metric in resource.scope_metrics[0].metrics
            for point in metric.sum.data_points
            if verdict in [pair.value.string_value for pair in point.attributes]
        )


def health(installed):
    return installed.json("health", check=False)


@pytest.fixture
def collector():
    with Collector() as server:
        yield server


def test_decisions_reach_a_collector_once_also_after_a_wrong_key(installed, session, collector):
    session.bash("echo before it was configured")
    headers = installed.path / "headers.json"
    headers.write_text(json.dumps({"X-Key": " let-me-in "}))
    otlp = {"endpoint": collector.url, "headersFile": "~/headers.json", "intervalSeconds": 1}
    collector.status = 403
    installed.configure(evidence={"otlp": otlp})
    assert session.bash("echo plantedword").decision == "deny"
    wait_until(lambda: len(health(installed)["warnings"]) == 2)
    assert [fault["name"] for fault in health(installed)["faults"]] == ["otlp"]
    collector.status = 200
    session.consult()
    assert session.read().decision == "pass"
    installed.run(sys.executable, "-m", "ledger_gate.daemon.jobs", "otlp")
    assert len(collector.requests) == 2  # neither signal is retried
    headers.touch()
    wait_until(lambda: len(collector.events()) >= 3 and collector.count("pass") >= 2)
    rules = [event["ledger_gate.rule"] for event in collector.events()]
    assert rules == ["never-consulted", "consult", "consulted"]
    assert (collector.count("deny"), collector.count("pass")) == (1, 2)
    assert {request.headers["X-Key"] for request in collector.requests} == {"let-me-in"}
    sent = b"".join(body for bodies in collector.bodies.values() for body in bodies)
    assert b"plantedword" not in sent
    assert b"app.py" not in sent
    wait_until(lambda: not health(installed)["warnings"])
    assert health(installed)["status"] == "healthy"


def test_a_rejected_batch_is_not_sent_again_and_holds_nothing_up(installed, session, collector):
    collector.status = 400
    installed.configure(evidence={"otlp": {"endpoint": collector.url, "intervalSeconds": 1}})
    assert session.read().decision == "deny"
    wait_until(lambda: len(installed.json("health")["warnings"]) == 2)
    collector.status = 200
    session.consult()
    wait_until(collector.events)
    assert [event["ledger_gate.rule"] for event in collector.events()] == ["consult"]
    assert all("400" in warning for warning in installed.json("health")["warnings"])
