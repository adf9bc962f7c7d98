-- The prompts that a session's client will send by itself, as hashes.
CREATE TABLE scheduled_prompts (
    session_id TEXT NOT NULL,
    prompt_hash TEXT NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (session_id, prompt_hash)
);
