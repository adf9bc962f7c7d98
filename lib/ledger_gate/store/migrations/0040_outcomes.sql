ALTER TABLE decisions ADD COLUMN client TEXT NOT NULL DEFAULT 'claude';

ALTER TABLE decisions ADD COLUMN gate TEXT NOT NULL DEFAULT '';

ALTER TABLE decisions ADD COLUMN guard TEXT NOT NULL DEFAULT '';

ALTER TABLE decisions ADD COLUMN verification TEXT NOT NULL DEFAULT '';

ALTER TABLE decisions ADD COLUMN sandbox TEXT NOT NULL DEFAULT '';

ALTER TABLE decisions ADD COLUMN summary TEXT NOT NULL DEFAULT '';

CREATE INDEX decisions_by_gate_bypass ON decisions (at) WHERE gate = 'bypass';

CREATE TABLE activity_outcomes (
    hour BIGINT NOT NULL,
    team TEXT NOT NULL,
    verdict TEXT NOT NULL,
    gate TEXT NOT NULL,
    verification TEXT NOT NULL,
    calls BIGINT NOT NULL,
    PRIMARY KEY (hour, team, verdict, gate, verification)
);
