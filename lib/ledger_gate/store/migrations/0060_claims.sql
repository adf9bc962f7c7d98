CREATE TABLE check_runs (
    session_id TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    call_id TEXT NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    root TEXT NOT NULL,
    kind TEXT NOT NULL,
    command TEXT NOT NULL,
    folder TEXT NOT NULL,
    result TEXT NOT NULL,
    executed INTEGER,
    failures INTEGER NOT NULL,
    failed TEXT NOT NULL,
    state BIGINT,
    log TEXT NOT NULL,
    PRIMARY KEY (session_id, call_id, kind, command, folder)
);

CREATE INDEX check_runs_by_kind ON check_runs (session_id, kind, at);

CREATE TABLE session_edits (
    session_id TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    path TEXT NOT NULL,
    root TEXT NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    code_at DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (session_id, agent_id, path)
);

CREATE INDEX session_edits_by_time ON session_edits (session_id, code_at);

CREATE TABLE edited_tests (
    session_id TEXT NOT NULL,
    path TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    before_edits TEXT NOT NULL,
    after_edits TEXT NOT NULL,
    PRIMARY KEY (session_id, path)
);

CREATE TABLE agent_turns (
    session_id TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    state TEXT NOT NULL,
    PRIMARY KEY (session_id, agent_id)
);

CREATE TABLE failing_commands (
    session_id TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    command_hash TEXT NOT NULL,
    call_id TEXT NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    times INTEGER NOT NULL,
    PRIMARY KEY (session_id, agent_id, command_hash)
);
