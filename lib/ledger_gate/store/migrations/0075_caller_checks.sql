-- The last edit of each session that was checked for uses left behind.
CREATE TABLE caller_checks (
    session_id TEXT PRIMARY KEY,
    last_edit BIGINT NOT NULL,
    at DOUBLE PRECISION NOT NULL
);
