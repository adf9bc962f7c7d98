CREATE TABLE stops (
    id BIGINT PRIMARY KEY,
    at DOUBLE PRECISION NOT NULL,
    session_id TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    call_key TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    verdict TEXT NOT NULL,
    answer TEXT NOT NULL,
    allowed_at DOUBLE PRECISION NOT NULL DEFAULT 0,
    is_waiting INTEGER NOT NULL
);

CREATE INDEX stops_by_time ON stops (at, verdict, answer, is_waiting);

CREATE INDEX stops_by_call ON stops (fingerprint, is_waiting);

CREATE INDEX stops_by_session ON stops (session_id, answer);

CREATE TABLE activity_facts (
    fact TEXT NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    id BIGINT NOT NULL,
    PRIMARY KEY (fact, at, id)
);

CREATE TABLE activity_cited (
    session_id TEXT NOT NULL,
    id BIGINT NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    paths TEXT NOT NULL,
    PRIMARY KEY (session_id, id)
);

INSERT INTO stops (id, at, session_id, agent_id, call_key, fingerprint, verdict, answer, is_waiting)
SELECT id, at, session_id, agent_id, '', '', verdict, '', 0 FROM decisions
WHERE verdict IN ('ask', 'deny') AND guard <> '' AND guard = rule AND tool <> '';

INSERT INTO activity_facts (fact, at, id)
SELECT 'gate-denial', at, id FROM decisions
WHERE verdict = 'deny' AND gate <> '' AND gate = rule
AND id <= (SELECT rolled_id FROM activity_progress);

CREATE INDEX check_runs_by_project ON check_runs (root, at);
