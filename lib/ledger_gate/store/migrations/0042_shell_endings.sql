CREATE TABLE shell_endings (
    session_id TEXT NOT NULL,
    tool_use_id TEXT NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    exit_code INTEGER,
    interrupted INTEGER NOT NULL,
    in_background INTEGER NOT NULL,
    PRIMARY KEY (session_id, tool_use_id)
);
