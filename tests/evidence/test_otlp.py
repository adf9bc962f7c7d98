import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import (
    ExportMetricsServiceRequest,
)

from tests.support.home import wait_until


class Collector(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Receiver)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.status, self.bodies, self.keys = 200, {"/v1/logs": [], "/v1/metrics": []}, set()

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


class _Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body, status = self.rfile.read(int(self.headers["Content-Length"])), self.server.status
        self.server.keys.add(self.headers["X-Key"])
        if status == 200:
            self.server.bodies[self.path].append(body)
        self.send_response(status)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def collector():
    with Collector() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_decisions_reach_a_collector_once_also_after_an_outage(installed, session, collector):
    session.bash("echo before it was configured")
    headers = installed.path / "headers.json"
    headers.write_text(json.dumps({"X-Key": "let-me-in"}))
    otlp = {"endpoint": collector.url, "headersFile": "~/headers.json", "intervalSeconds": 1}
    collector.status = 403
    installed.configure(evidence={"otlp": otlp})
    assert session.bash("echo plantedword").decision == "deny"
    wait_until(lambda: len(installed.json("health")["warnings"]) == 2)
    assert installed.json("health")["status"] == "healthy"
    collector.status = 200
    session.consult()
    assert session.read().decision == "pass"
    wait_until(lambda: len(collector.events()) >= 3 and collector.count("pass") >= 2)
    rules = [event["ledger_gate.rule"] for event in collector.events()]
    assert rules == ["never-consulted", "consult", "consulted"]
    assert (collector.count("deny"), collector.count("pass")) == (1, 2)
    assert collector.keys == {"let-me-in"}
    sent = b"".join(body for bodies in collector.bodies.values() for body in bodies)
    assert b"plantedword" not in sent
    assert b"app.py" not in sent
    wait_until(lambda: not installed.json("health")["warnings"])
