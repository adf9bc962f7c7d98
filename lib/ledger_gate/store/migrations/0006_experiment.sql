CREATE TABLE experiments (
    id TEXT PRIMARY KEY,
    started_at DOUBLE PRECISION NOT NULL,
    ends_by DOUBLE PRECISION NOT NULL,
    ended_at DOUBLE PRECISION,
    plan TEXT NOT NULL
);

CREATE TABLE experiment_sessions (
    experiment_id TEXT NOT NULL,
    session_id TEXT NOT NULL,
    developer TEXT NOT NULL,
    repo TEXT NOT NULL,
    phase TEXT NOT NULL,
    arm TEXT NOT NULL,
    left_out TEXT NOT NULL DEFAULT '',
    assigned_at DOUBLE PRECISION NOT NULL,
    collected_at DOUBLE PRECISION NOT NULL DEFAULT 0,
    days TEXT NOT NULL DEFAULT '{}',
    PRIMARY KEY (experiment_id, session_id)
);

CREATE INDEX experiment_sessions_by_repo ON experiment_sessions (experiment_id, repo, phase, arm);

CREATE TABLE experiment_revisions (
    experiment_id TEXT NOT NULL,
    name TEXT NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    revision TEXT NOT NULL,
    is_change INTEGER NOT NULL,
    PRIMARY KEY (experiment_id, name, at)
);
