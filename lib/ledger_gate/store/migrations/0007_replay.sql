CREATE TABLE replay_sample (
    id TEXT PRIMARY KEY,
    place INTEGER NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    task TEXT NOT NULL,
    category TEXT NOT NULL,
    root TEXT NOT NULL,
    expected TEXT NOT NULL
);

CREATE TABLE replay_attempts (
    task_id TEXT NOT NULL,
    model TEXT NOT NULL,
    category TEXT NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    conversation TEXT NOT NULL,
    input_tokens BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    cost_usd DOUBLE PRECISION NOT NULL,
    judge_cost_usd DOUBLE PRECISION NOT NULL,
    passed INTEGER,
    score DOUBLE PRECISION,
    PRIMARY KEY (task_id, model)
);
