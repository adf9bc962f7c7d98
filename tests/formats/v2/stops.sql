BEGIN TRANSACTION;
CREATE TABLE activity_blocks (
    facet TEXT NOT NULL,
    value TEXT NOT NULL,
    block BIGINT NOT NULL,
    PRIMARY KEY (facet, value, block)
);
INSERT INTO "activity_blocks" VALUES('rule','consulted',0);
INSERT INTO "activity_blocks" VALUES('verdict','changed',0);
INSERT INTO "activity_blocks" VALUES('verdict','deny',0);
INSERT INTO "activity_blocks" VALUES('verdict','pass',0);
INSERT INTO "activity_blocks" VALUES('verdict','ask',0);
INSERT INTO "activity_blocks" VALUES('rule','never-consulted',0);
INSERT INTO "activity_blocks" VALUES('rule','consult',0);
INSERT INTO "activity_blocks" VALUES('rule','cloud.infrastructure',0);
INSERT INTO "activity_blocks" VALUES('tool','Read',0);
INSERT INTO "activity_blocks" VALUES('tool','mcp__mot-ledger__query_ledger',0);
INSERT INTO "activity_blocks" VALUES('tool','Bash',0);
INSERT INTO "activity_blocks" VALUES('repo','/home/dev/project',0);
INSERT INTO "activity_blocks" VALUES('session_id','sample-session',0);
INSERT INTO "activity_blocks" VALUES('developer','dev',0);
CREATE TABLE activity_cited (
    session_id TEXT NOT NULL,
    id BIGINT NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    paths TEXT NOT NULL,
    PRIMARY KEY (session_id, id)
);
INSERT INTO "activity_cited" VALUES('sample-session',7,1798901031.25499,'["src/app.py"]');
CREATE TABLE activity_counts (
    hour BIGINT NOT NULL,
    team TEXT NOT NULL,
    event TEXT NOT NULL,
    verdict TEXT NOT NULL,
    rule TEXT NOT NULL,
    calls BIGINT NOT NULL,
    PRIMARY KEY (hour, team, event, verdict, rule)
);
INSERT INTO "activity_counts" VALUES(499694,'','PolicyChange','changed','',3);
INSERT INTO "activity_counts" VALUES(499694,'','PostToolUse','pass','consult',2);
INSERT INTO "activity_counts" VALUES(499694,'','PreToolUse','ask','cloud.infrastructure',2);
INSERT INTO "activity_counts" VALUES(499694,'','PreToolUse','deny','never-consulted',1);
INSERT INTO "activity_counts" VALUES(499694,'','PreToolUse','pass','consulted',1);
CREATE TABLE activity_facts (
    fact TEXT NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    id BIGINT NOT NULL,
    PRIMARY KEY (fact, at, id)
);
INSERT INTO "activity_facts" VALUES('gate-denial',1.79890103078583097457e+09,4);
INSERT INTO "activity_facts" VALUES('gate-turn',1.79890103078583097457e+09,4);
INSERT INTO "activity_facts" VALUES('cited',1.79890103100237131123e+09,5);
INSERT INTO "activity_facts" VALUES('cited',1798901031.25499,7);
INSERT INTO "activity_facts" VALUES('cited-and-used',1.79890103100237131123e+09,5);
CREATE TABLE activity_names (
    facet TEXT NOT NULL,
    value TEXT NOT NULL,
    block BIGINT NOT NULL,
    PRIMARY KEY (facet, value)
);
INSERT INTO "activity_names" VALUES('rule','cloud.infrastructure',0);
INSERT INTO "activity_names" VALUES('rule','consult',0);
INSERT INTO "activity_names" VALUES('rule','consulted',0);
INSERT INTO "activity_names" VALUES('rule','never-consulted',0);
INSERT INTO "activity_names" VALUES('tool','Bash',0);
INSERT INTO "activity_names" VALUES('tool','Read',0);
INSERT INTO "activity_names" VALUES('tool','mcp__mot-ledger__query_ledger',0);
INSERT INTO "activity_names" VALUES('developer','dev',0);
CREATE TABLE activity_outcomes (
    hour BIGINT NOT NULL,
    team TEXT NOT NULL,
    verdict TEXT NOT NULL,
    gate TEXT NOT NULL,
    verification TEXT NOT NULL,
    calls BIGINT NOT NULL,
    PRIMARY KEY (hour, team, verdict, gate, verification)
);
INSERT INTO "activity_outcomes" VALUES(499694,'','ask','consulted','',2);
INSERT INTO "activity_outcomes" VALUES(499694,'','deny','never-consulted','',1);
INSERT INTO "activity_outcomes" VALUES(499694,'','pass','consult','',2);
INSERT INTO "activity_outcomes" VALUES(499694,'','pass','consulted','',1);
CREATE TABLE activity_progress (rolled_id BIGINT NOT NULL);
INSERT INTO "activity_progress" VALUES(9);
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
INSERT INTO "activity_sessions" VALUES('sample-session','dev','','/home/dev/project',1.79890103078583097457e+09,1.79890103149872517583e+09,6,2,1);
CREATE TABLE activity_timings (
    hour BIGINT NOT NULL,
    team TEXT NOT NULL,
    up_to BIGINT NOT NULL,
    calls BIGINT NOT NULL,
    PRIMARY KEY (hour, team, up_to)
);
INSERT INTO "activity_timings" VALUES(499694,'',2000,1);
INSERT INTO "activity_timings" VALUES(499694,'',20000,1);
INSERT INTO "activity_timings" VALUES(499694,'',70000,1);
INSERT INTO "activity_timings" VALUES(499694,'',500000,1);
CREATE TABLE advice_told (
    session_id TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    topic TEXT NOT NULL,
    gist TEXT NOT NULL,
    call_id TEXT NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (session_id, agent_id, topic)
);
CREATE TABLE agent_turns (
    session_id TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    state TEXT NOT NULL,
    PRIMARY KEY (session_id, agent_id)
);
CREATE TABLE audit_lines (
    seq BIGINT PRIMARY KEY,
    line TEXT NOT NULL
);
CREATE TABLE caller_checks (
    session_id TEXT PRIMARY KEY,
    last_edit BIGINT NOT NULL,
    at DOUBLE PRECISION NOT NULL
);
CREATE TABLE check_runs (
    session_id TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    call_id TEXT NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    root TEXT NOT NULL,
    kind TEXT NOT NULL,
    command TEXT NOT NULL,
    folder TEXT NOT NULL,
    result TEXT NOT NULL,
    executed INTEGER,
    failures INTEGER NOT NULL,
    failed TEXT NOT NULL,
    state BIGINT,
    log TEXT NOT NULL,
    PRIMARY KEY (session_id, call_id, kind, command, folder)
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
, client TEXT NOT NULL DEFAULT 'claude', gate TEXT NOT NULL DEFAULT '', guard TEXT NOT NULL DEFAULT '', verification TEXT NOT NULL DEFAULT '', sandbox TEXT NOT NULL DEFAULT '', summary TEXT NOT NULL DEFAULT '');
INSERT INTO "decisions" VALUES(1,'1798901030732013467-f761fdc332d4ec7a',1.79890103074039649959e+09,'dev','','','','PolicyChange','','','changed','','','','','','switches.json','','f761fdc332d4ec7a','',0,'{}','','','','','','');
INSERT INTO "decisions" VALUES(2,'1798901030665109947-8c02560ed7c63b2b',1.79890103078568100924e+09,'dev','','','','PolicyChange','','','changed','','','','','','config.json','','8c02560ed7c63b2b','',0,'{}','','','','','','');
INSERT INTO "decisions" VALUES(3,'1798901030909420942-a3fca47de1c3136b',1.79890103093666696553e+09,'dev','','','','PolicyChange','','','changed','','','','','','policy.json','','a3fca47de1c3136b','',0,'{}','','','','','','');
INSERT INTO "decisions" VALUES(4,'1798901030.569403-b90a28ea4534',1.79890103078583097457e+09,'dev','','sample-session','','PreToolUse','Read','','deny','never-consulted','ledger-gate (never-consulted): you have not consulted the code ledger yet. Call mcp__mot-ledger__query_ledger with the question you actually need answered (name a symbol), such as {"query": "app"}, then retry the call. If that tool is not loaded, ToolSearch loads it.','hard','/home/dev/project','/home/dev/project','/home/dev/project/src/app.py','95a1a2a772ca193b7da8c05da12d55e220af8dca41957157bd10bf81057a473f','a3fca47de1c3136b','daemon',393767,'{"effects":{"only_reads":true},"costs_turn":true}','claude','never-consulted','','','','you have not consulted the code ledger yet');
INSERT INTO "decisions" VALUES(5,'1798901031.002134-98c5b91dafb3',1.79890103100237131123e+09,'dev','','sample-session','','PostToolUse','mcp__mot-ledger__query_ledger','','pass','consult','','hard','/home/dev/project','/home/dev/project','add_numbers','a11423903771f61f46da045d0cd1e4a099bebc2f8c5bbe40e94db14158a37a3c','8c02560ed7c63b2b','daemon',249122,'{"citations":1,"cited":["src/app.py"]}','claude','consult','','','','');
INSERT INTO "decisions" VALUES(6,'1798901031.252396-0a65740a47ac',1.79890103125260806087e+09,'dev','','sample-session','','PreToolUse','Read','','pass','consulted','call 1 of 20','hard','/home/dev/project','/home/dev/project','/home/dev/project/src/app.py','95a1a2a772ca193b7da8c05da12d55e220af8dca41957157bd10bf81057a473f','a3fca47de1c3136b','daemon',1314,'{"effects":{"only_reads":true}}','claude','consulted','','','','');
INSERT INTO "decisions" VALUES(7,'1798901031.254741-9ea57d875ceb',1798901031.25499,'dev','','sample-session','','PostToolUse','mcp__mot-ledger__query_ledger','','pass','consult','','hard','/home/dev/project','/home/dev/project','add_numbers','a11423903771f61f46da045d0cd1e4a099bebc2f8c5bbe40e94db14158a37a3c','8c02560ed7c63b2b','daemon',679,'{"citations":1,"cited":["src/app.py"]}','claude','consult','','','','');
INSERT INTO "decisions" VALUES(8,'1798901031.276498-3117d9f22c27',1.79890103127669453617e+09,'dev','','sample-session','','PreToolUse','Bash','','ask','cloud.infrastructure','ledger-gate needs approval for `terraform destroy` [rule cloud.infrastructure]: It destroys infrastructure, or changes it without a review. Instead: Run a plan, and show it to the user.','hard','/home/dev/project','/home/dev/project','terraform destroy','87bae346167be4bea08bc36c81c17bf2ce05db0589fc56bbc6e309f893fa9e81','a3fca47de1c3136b','daemon',62330,'{"fingerprint":{"digest":"d871df32e3bc863f29814a73aba0e589","branches":["main"]},"stopped_by":[["cloud.infrastructure","built-in"]],"guard":"ask","layer":"built-in","effects":{"writes_unnamed":true}}','claude','consulted','cloud.infrastructure','','','It destroys infrastructure, or changes it without a review.');
INSERT INTO "decisions" VALUES(9,'1798901031.498529-ff94acf12b4a',1.79890103149872517583e+09,'dev','','sample-session','','PreToolUse','Bash','','ask','cloud.infrastructure','ledger-gate needs approval for `terraform destroy -var a=1` [rule cloud.infrastructure]: It destroys infrastructure, or changes it without a review. Instead: Run a plan, and show it to the user.','hard','/home/dev/project','/home/dev/project','terraform destroy -var a=1','c3538f36d7fd0f2de0e2618732b93bd07f20d74826ce4c607f2934c012755a84','a3fca47de1c3136b','daemon',15881,'{"fingerprint":{"digest":"e0615f9bb9909ce7f7d55c68f2781afa","branches":["main"]},"stopped_by":[["cloud.infrastructure","built-in"]],"guard":"ask","layer":"built-in","effects":{"writes_unnamed":true}}','claude','consulted','cloud.infrastructure','','','It destroys infrastructure, or changes it without a review.');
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
CREATE TABLE edited_tests (
    session_id TEXT NOT NULL,
    path TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    before_edits TEXT NOT NULL,
    after_edits TEXT NOT NULL,
    PRIMARY KEY (session_id, path)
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
CREATE TABLE failing_commands (
    session_id TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    command_hash TEXT NOT NULL,
    call_id TEXT NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    times INTEGER NOT NULL,
    PRIMARY KEY (session_id, agent_id, command_hash)
);
CREATE TABLE gate_keys (
    session_id TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    updated_at DOUBLE PRECISION NOT NULL,
    state TEXT NOT NULL,
    PRIMARY KEY (session_id, agent_id)
);
INSERT INTO "gate_keys" VALUES('sample-session','',1.79890103149872517583e+09,'{"consulted_at":1798901031.25499,"calls":2,"credit":true,"citations":["src/app.py:1-2"]}');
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
INSERT INTO "migrations" VALUES('0040_outcomes.sql');
INSERT INTO "migrations" VALUES('0041_outcomes_of_old_rows.sql');
INSERT INTO "migrations" VALUES('0060_claims.sql');
INSERT INTO "migrations" VALUES('0070_daily.sql');
INSERT INTO "migrations" VALUES('0075_caller_checks.sql');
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
CREATE TABLE session_edits (
    session_id TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    path TEXT NOT NULL,
    root TEXT NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    code_at DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (session_id, agent_id, path)
);
CREATE TABLE stops (
    id BIGINT PRIMARY KEY,
    at DOUBLE PRECISION NOT NULL,
    session_id TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    call_key TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    verdict TEXT NOT NULL,
    answer TEXT NOT NULL,
    allowed_at DOUBLE PRECISION NOT NULL DEFAULT 0,
    is_waiting INTEGER NOT NULL
);
INSERT INTO "stops" VALUES(8,1.79890103127669453617e+09,'sample-session','','87bae346167be4bea08bc36c81c17bf2ce05db0589fc56bbc6e309f893fa9e81','d871df32e3bc863f29814a73aba0e589','ask','not-approved',0.0,1);
INSERT INTO "stops" VALUES(9,1.79890103149872517583e+09,'sample-session','','c3538f36d7fd0f2de0e2618732b93bd07f20d74826ce4c607f2934c012755a84','e0615f9bb9909ce7f7d55c68f2781afa','ask','allowed-once',1.79890103174047374726e+09,0);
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
CREATE INDEX decisions_by_gate_bypass ON decisions (at) WHERE gate = 'bypass';
CREATE INDEX check_runs_by_kind ON check_runs (session_id, kind, at);
CREATE INDEX session_edits_by_time ON session_edits (session_id, code_at);
CREATE INDEX stops_by_time ON stops (at, verdict, answer, is_waiting);
CREATE INDEX stops_by_call ON stops (fingerprint, is_waiting);
CREATE INDEX stops_by_session ON stops (session_id, answer);
CREATE INDEX check_runs_by_project ON check_runs (root, at);
COMMIT;
