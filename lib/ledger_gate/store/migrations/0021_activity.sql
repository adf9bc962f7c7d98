CREATE TABLE activity_progress (rolled_id BIGINT NOT NULL);

INSERT INTO activity_progress (rolled_id) VALUES (0);

CREATE TABLE activity_counts (
    hour BIGINT NOT NULL,
    team TEXT NOT NULL,
    event TEXT NOT NULL,
    verdict TEXT NOT NULL,
    rule TEXT NOT NULL,
    calls BIGINT NOT NULL,
    PRIMARY KEY (hour, team, event, verdict, rule)
);

CREATE TABLE activity_timings (
    hour BIGINT NOT NULL,
    team TEXT NOT NULL,
    up_to BIGINT NOT NULL,
    calls BIGINT NOT NULL,
    PRIMARY KEY (hour, team, up_to)
);

CREATE TABLE activity_sessions (
    session_id TEXT NOT NULL,
    developer TEXT NOT NULL,
    team TEXT NOT NULL,
    repo TEXT NOT NULL,
    first_at DOUBLE PRECISION NOT NULL,
    last_at DOUBLE PRECISION NOT NULL,
    calls BIGINT NOT NULL,
    asked BIGINT NOT NULL,
    denied BIGINT NOT NULL,
    PRIMARY KEY (session_id, developer)
);

CREATE INDEX activity_sessions_by_time ON activity_sessions (last_at);

CREATE TABLE activity_blocks (
    facet TEXT NOT NULL,
    value TEXT NOT NULL,
    block BIGINT NOT NULL,
    PRIMARY KEY (facet, value, block)
);

CREATE TABLE activity_names (
    facet TEXT NOT NULL,
    value TEXT NOT NULL,
    block BIGINT NOT NULL,
    PRIMARY KEY (facet, value)
);

CREATE INDEX decisions_bypassed ON decisions (at) WHERE rule = 'bypass';
