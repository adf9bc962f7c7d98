CREATE TABLE laptops (
    id TEXT PRIMARY KEY,
    developer TEXT NOT NULL,
    team TEXT NOT NULL,
    token_id TEXT NOT NULL,
    not_before DOUBLE PRECISION NOT NULL,
    heard_at DOUBLE PRECISION NOT NULL,
    left_at DOUBLE PRECISION,
    clock_error DOUBLE PRECISION NOT NULL,
    report TEXT NOT NULL,
    reached TEXT NOT NULL,
    unreadable BIGINT NOT NULL,
    outcomes_digest TEXT NOT NULL
);

CREATE INDEX laptops_by_developer ON laptops (developer);

CREATE TABLE laptop_sessions (
    experiment_id TEXT NOT NULL,
    laptop_id TEXT NOT NULL,
    session_id TEXT NOT NULL,
    team TEXT NOT NULL,
    outcomes TEXT NOT NULL,
    PRIMARY KEY (experiment_id, laptop_id, session_id)
);
