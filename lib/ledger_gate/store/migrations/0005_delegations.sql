CREATE TABLE delegations (
    session_id TEXT NOT NULL,
    tool_use_id TEXT NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    parent_id TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    stage TEXT NOT NULL,
    state TEXT NOT NULL,
    PRIMARY KEY (session_id, tool_use_id)
);
