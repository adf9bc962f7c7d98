BEGIN TRANSACTION;
CREATE TABLE activity_blocks (
    facet TEXT NOT NULL,
    value TEXT NOT NULL,
    block BIGINT NOT NULL,
    PRIMARY KEY (facet, value, block)
);
INSERT INTO "activity_blocks" VALUES('verdict','changed',0);
INSERT INTO "activity_blocks" VALUES('developer','root',0);
CREATE TABLE activity_counts (
    hour BIGINT NOT NULL,
    team TEXT NOT NULL,
    event TEXT NOT NULL,
    verdict TEXT NOT NULL,
    rule TEXT NOT NULL,
    calls BIGINT NOT NULL,
    PRIMARY KEY (hour, team, event, verdict, rule)
);
INSERT INTO "activity_counts" VALUES(499688,'','PolicyChange','changed','',4);
CREATE TABLE activity_names (
    facet TEXT NOT NULL,
    value TEXT NOT NULL,
    block BIGINT NOT NULL,
    PRIMARY KEY (facet, value)
);
INSERT INTO "activity_names" VALUES('developer','root',0);
CREATE TABLE activity_progress (rolled_id BIGINT NOT NULL);
INSERT INTO "activity_progress" VALUES(4);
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
CREATE TABLE activity_timings (
    hour BIGINT NOT NULL,
    team TEXT NOT NULL,
    up_to BIGINT NOT NULL,
    calls BIGINT NOT NULL,
    PRIMARY KEY (hour, team, up_to)
);
CREATE TABLE advice_told (
    session_id TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    topic TEXT NOT NULL,
    gist TEXT NOT NULL,
    call_id TEXT NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (session_id, agent_id, topic)
);
CREATE TABLE audit_lines (
    seq BIGINT PRIMARY KEY,
    line TEXT NOT NULL
);
CREATE TABLE decisions (
    id INTEGER PRIMARY KEY,
    call_id TEXT NOT NULL UNIQUE,
    at DOUBLE PRECISION NOT NULL,
    developer TEXT NOT NULL DEFAULT '',
    team TEXT NOT NULL DEFAULT '',
    session_id TEXT NOT NULL DEFAULT '',
    agent_id TEXT NOT NULL DEFAULT '',
    event TEXT NOT NULL,
    tool TEXT NOT NULL DEFAULT '',
    tool_use_id TEXT NOT NULL DEFAULT '',
    verdict TEXT NOT NULL,
    rule TEXT NOT NULL DEFAULT '',
    reason TEXT NOT NULL DEFAULT '',
    mode TEXT NOT NULL DEFAULT '',
    repo TEXT NOT NULL DEFAULT '',
    cwd TEXT NOT NULL DEFAULT '',
    subject TEXT NOT NULL DEFAULT '',
    input_hash TEXT NOT NULL DEFAULT '',
    policy_hash TEXT NOT NULL DEFAULT '',
    via TEXT NOT NULL DEFAULT '',
    microseconds BIGINT NOT NULL DEFAULT 0,
    detail TEXT NOT NULL DEFAULT '{}'
);
INSERT INTO "decisions" VALUES(1,'1798877948.149619-0c6f3f0866e9',1.7988779481496315003e+09,'root','','','','PolicyChange','','','changed','','','','','','config.json','','8c02560ed7c63b2b','',0,'{}');
INSERT INTO "decisions" VALUES(2,'1798877948.177466-b5a6b1bb3a6f',1.79887794817747759821e+09,'root','','','','PolicyChange','','','changed','','','','','','policy.json','','a3fca47de1c3136b','',0,'{}');
INSERT INTO "decisions" VALUES(3,'1798877948.182439-43f2eaaa70c7',1.79887794818244647976e+09,'root','','','','PolicyChange','','','changed','','','','','','routing_table.json','','fc11f759c6081801','',0,'{}');
INSERT INTO "decisions" VALUES(4,'1798877948.189255-15e499a84ccb',1.79887794818926286693e+09,'root','','','','PolicyChange','','','changed','','','','','','personas.json','','f1e909a3a76d81d1','',0,'{}');
INSERT INTO "decisions" VALUES(5,'1798877950.558990-a2c7031d7ad1',1.79887795055900669097e+09,'team','','','','PolicyChange','','','changed','','','','','','team/personas.json','','fcee9576b217cc4a','',0,'{}');
INSERT INTO "decisions" VALUES(6,'1798877950.561850-3b8d73395c84',1.79887795056185889239e+09,'team','','','','PolicyChange','','','changed','','','','','','team/routing_table.json','','fc11f759c6081801','',0,'{}');
INSERT INTO "decisions" VALUES(7,'1798877950.564036-fc2930085532',1.79887795056404352182e+09,'team','','','','PolicyChange','','','changed','','','','','','team/policy.json','','044674ecb870ea84','',0,'{}');
INSERT INTO "decisions" VALUES(8,'1798877950.567046-008306a15a2f',1.79887795056705427168e+09,'team','','','','PolicyChange','','','changed','','','','','','team/config.json','','b14efb21102edb9c','',0,'{}');
INSERT INTO "decisions" VALUES(9,'1798877950.624662-5ec30c29867a',1.79887795062468051907e+09,'','','sample-session','','PreToolUse','Read','','pass','consulted','','hard','','','','','','daemon',0,'{}');
INSERT INTO "decisions" VALUES(10,'1798877951.112129-cada598de1ca',1798877951.11214,'','','sample-session','','PreToolUse','Grep','','pass','consulted','','hard','','','','','','daemon',0,'{}');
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
CREATE TABLE document_versions (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    revision TEXT NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    author TEXT NOT NULL,
    content TEXT NOT NULL
);
CREATE TABLE experiment_revisions (
    experiment_id TEXT NOT NULL,
    name TEXT NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    revision TEXT NOT NULL,
    is_change INTEGER NOT NULL,
    PRIMARY KEY (experiment_id, name, at)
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
CREATE TABLE experiments (
    id TEXT PRIMARY KEY,
    started_at DOUBLE PRECISION NOT NULL,
    ends_by DOUBLE PRECISION NOT NULL,
    ended_at DOUBLE PRECISION,
    plan TEXT NOT NULL
);
CREATE TABLE gate_keys (
    session_id TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    updated_at DOUBLE PRECISION NOT NULL,
    state TEXT NOT NULL,
    PRIMARY KEY (session_id, agent_id)
);
INSERT INTO "gate_keys" VALUES('ledger-gate-self-test-757b84c6149fd37b','',1.79887794968781423565e+09,'{"consulted_at":1798877949.6794388,"calls":1,"credit":true,"citations":["sample.py:1-2 prove_the_gate"]}');
CREATE TABLE laptop_sessions (
    experiment_id TEXT NOT NULL,
    laptop_id TEXT NOT NULL,
    session_id TEXT NOT NULL,
    team TEXT NOT NULL,
    outcomes TEXT NOT NULL,
    PRIMARY KEY (experiment_id, laptop_id, session_id)
);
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
CREATE TABLE migrations (name TEXT PRIMARY KEY);
INSERT INTO "migrations" VALUES('0001_journal.sql');
INSERT INTO "migrations" VALUES('0005_delegations.sql');
INSERT INTO "migrations" VALUES('0006_experiment.sql');
INSERT INTO "migrations" VALUES('0007_replay.sql');
INSERT INTO "migrations" VALUES('0008_advice.sql');
INSERT INTO "migrations" VALUES('0020_web.sql');
INSERT INTO "migrations" VALUES('0021_activity.sql');
INSERT INTO "migrations" VALUES('0022_consults.sql');
INSERT INTO "migrations" VALUES('0023_todos.sql');
INSERT INTO "migrations" VALUES('0030_team.sql');
INSERT INTO "migrations" VALUES('0031_team_audit.sql');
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
CREATE TABLE replay_sample (
    id TEXT PRIMARY KEY,
    place INTEGER NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    task TEXT NOT NULL,
    category TEXT NOT NULL,
    root TEXT NOT NULL,
    expected TEXT NOT NULL
);
CREATE TABLE todos (
    id TEXT PRIMARY KEY,
    created_at DOUBLE PRECISION NOT NULL,
    task TEXT NOT NULL,
    repo TEXT NOT NULL,
    done INTEGER NOT NULL
);
CREATE TABLE tokens (
    id TEXT PRIMARY KEY,
    hash TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    parent TEXT NOT NULL,
    developer TEXT NOT NULL,
    team TEXT NOT NULL,
    admin INTEGER NOT NULL,
    created_at DOUBLE PRECISION NOT NULL,
    expires_at DOUBLE PRECISION,
    revoked_at DOUBLE PRECISION
);
CREATE INDEX decisions_by_time ON decisions (at);
CREATE INDEX experiment_sessions_by_repo ON experiment_sessions (experiment_id, repo, phase, arm);
CREATE INDEX document_versions_by_name ON document_versions (name, id);
CREATE INDEX activity_sessions_by_time ON activity_sessions (last_at);
CREATE INDEX decisions_bypassed ON decisions (at) WHERE rule = 'bypass';
CREATE INDEX decisions_consulted ON decisions (id) WHERE rule = 'consult';
CREATE INDEX laptops_by_developer ON laptops (developer);
COMMIT;
