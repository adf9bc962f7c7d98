BEGIN TRANSACTION;
CREATE TABLE activity_blocks (
    facet TEXT NOT NULL,
    value TEXT NOT NULL,
    block BIGINT NOT NULL,
    PRIMARY KEY (facet, value, block)
);
INSERT INTO "activity_blocks" VALUES('verdict','changed',0);
INSERT INTO "activity_blocks" VALUES('developer','root',0);
INSERT INTO "activity_blocks" VALUES('verdict','pass',0);
INSERT INTO "activity_blocks" VALUES('rule','consult',0);
INSERT INTO "activity_blocks" VALUES('tool','mcp__mot-ledger__query_ledger',0);
INSERT INTO "activity_blocks" VALUES('repo','/tmp/sample/shop',0);
INSERT INTO "activity_blocks" VALUES('session_id','sample-session',0);
INSERT INTO "activity_blocks" VALUES('verdict','ask',0);
INSERT INTO "activity_blocks" VALUES('rule','consulted',0);
INSERT INTO "activity_blocks" VALUES('rule','receipt',0);
INSERT INTO "activity_blocks" VALUES('rule','cloud.infrastructure',0);
INSERT INTO "activity_blocks" VALUES('tool','Write',0);
INSERT INTO "activity_blocks" VALUES('tool','Bash',0);
INSERT INTO "activity_blocks" VALUES('rule','no-project',0);
INSERT INTO "activity_blocks" VALUES('rule','containers.cluster-delete',0);
CREATE TABLE activity_cited (
    session_id TEXT NOT NULL,
    id BIGINT NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    paths TEXT NOT NULL,
    PRIMARY KEY (session_id, id)
);
INSERT INTO "activity_cited" VALUES('sample-session',7,1.79890204500961160662e+09,'["src/app.py"]');
CREATE TABLE activity_counts (
    hour BIGINT NOT NULL,
    team TEXT NOT NULL,
    event TEXT NOT NULL,
    verdict TEXT NOT NULL,
    rule TEXT NOT NULL,
    calls BIGINT NOT NULL,
    PRIMARY KEY (hour, team, event, verdict, rule)
);
INSERT INTO "activity_counts" VALUES(499695,'','PolicyChange','changed','',6);
INSERT INTO "activity_counts" VALUES(499695,'','PostToolUse','pass','consult',1);
INSERT INTO "activity_counts" VALUES(499695,'','UserPromptSubmit','pass','',1);
INSERT INTO "activity_counts" VALUES(499695,'','PreToolUse','ask','cloud.infrastructure',1);
INSERT INTO "activity_counts" VALUES(499695,'','PreToolUse','pass','consulted',1);
INSERT INTO "activity_counts" VALUES(499695,'','Stop','pass','receipt',1);
INSERT INTO "activity_counts" VALUES(499695,'','PreToolUse','ask','containers.cluster-delete',1);
CREATE TABLE activity_facts (
    fact TEXT NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    id BIGINT NOT NULL,
    PRIMARY KEY (fact, at, id)
);
INSERT INTO "activity_facts" VALUES('cited',1.79890204500961160662e+09,7);
CREATE TABLE activity_names (
    facet TEXT NOT NULL,
    value TEXT NOT NULL,
    block BIGINT NOT NULL,
    PRIMARY KEY (facet, value)
);
INSERT INTO "activity_names" VALUES('developer','root',0);
INSERT INTO "activity_names" VALUES('rule','consult',0);
INSERT INTO "activity_names" VALUES('tool','mcp__mot-ledger__query_ledger',0);
INSERT INTO "activity_names" VALUES('rule','cloud.infrastructure',0);
INSERT INTO "activity_names" VALUES('rule','consulted',0);
INSERT INTO "activity_names" VALUES('rule','receipt',0);
INSERT INTO "activity_names" VALUES('tool','Bash',0);
INSERT INTO "activity_names" VALUES('tool','Write',0);
INSERT INTO "activity_names" VALUES('rule','no-project',0);
INSERT INTO "activity_names" VALUES('rule','containers.cluster-delete',0);
CREATE TABLE activity_outcomes (
    hour BIGINT NOT NULL,
    team TEXT NOT NULL,
    verdict TEXT NOT NULL,
    gate TEXT NOT NULL,
    verification TEXT NOT NULL,
    calls BIGINT NOT NULL,
    PRIMARY KEY (hour, team, verdict, gate, verification)
);
INSERT INTO "activity_outcomes" VALUES(499695,'','pass','consult','',1);
INSERT INTO "activity_outcomes" VALUES(499695,'','ask','no-project','',2);
INSERT INTO "activity_outcomes" VALUES(499695,'','pass','','receipt',1);
INSERT INTO "activity_outcomes" VALUES(499695,'','pass','consulted','',1);
CREATE TABLE activity_progress (rolled_id BIGINT NOT NULL);
INSERT INTO "activity_progress" VALUES(12);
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
INSERT INTO "activity_sessions" VALUES('sample-session','root','','/tmp/sample/shop',1.79890204486604738231e+09,1.798902045747187376e+09,6,2,0);
CREATE TABLE activity_timings (
    hour BIGINT NOT NULL,
    team TEXT NOT NULL,
    up_to BIGINT NOT NULL,
    calls BIGINT NOT NULL,
    PRIMARY KEY (hour, team, up_to)
);
INSERT INTO "activity_timings" VALUES(499695,'',2000,2);
INSERT INTO "activity_timings" VALUES(499695,'',70000,1);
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
INSERT INTO "agent_turns" VALUES('sample-session','',1.79890204527510476112e+09,'{"began":1798902044.8660474,"reported":1798902045.2751048}');
CREATE TABLE audit_lines (
    seq BIGINT PRIMARY KEY,
    line TEXT NOT NULL
);
CREATE TABLE caller_checks (
    session_id TEXT PRIMARY KEY,
    last_edit BIGINT NOT NULL,
    at DOUBLE PRECISION NOT NULL
);
INSERT INTO "caller_checks" VALUES('sample-session',1798902045209686,1.79890204527510476112e+09);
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
INSERT INTO "check_runs" VALUES('sample-session','','1798902045.300625-19361-206348561',1.79890204530122113221e+09,'/tmp/sample/shop','tests','pytest','/tmp/sample/shop','failed',3,1,'tests/test_app.py::test_sum',1798902045209686,'');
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
INSERT INTO "decisions" VALUES(1,'1798902040496270919-f761fdc332d4ec7a',1.79890204050002861023e+09,'root','','','','PolicyChange','','','changed','','','','','','switches.json','','f761fdc332d4ec7a','',0,'{}','','','','','','');
INSERT INTO "decisions" VALUES(2,'1798902040477015500-8c02560ed7c63b2b',1.79890204054676127428e+09,'root','','','','PolicyChange','','','changed','','','','','','config.json','','8c02560ed7c63b2b','',0,'{}','','','','','','');
INSERT INTO "decisions" VALUES(3,'1798902040575853202-a3fca47de1c3136b',1.79890204059608650212e+09,'root','','','','PolicyChange','','','changed','','','','','','policy.json','','a3fca47de1c3136b','',0,'{}','','','','','','');
INSERT INTO "decisions" VALUES(4,'1798902040604190016-bc1ae992d470150c',1.79890204060796856885e+09,'root','','','','PolicyChange','','','changed','','','','','','routing_table.json','','bc1ae992d470150c','',0,'{}','','','','','','');
INSERT INTO "decisions" VALUES(5,'1798902040624177889-256576c4b12434ea',1.79890204063174128528e+09,'root','','','','PolicyChange','','','changed','','','','','','personas.json','','256576c4b12434ea','',0,'{}','','','','','','');
INSERT INTO "decisions" VALUES(6,'1798902044.785695-19319-1007129662',1.79890204486604738231e+09,'root','','sample-session','','UserPromptSubmit','','','pass','','','hard','/tmp/sample/shop','/tmp/sample/shop','','05487586364dff513ca16ac2e609586fb0cb02b4a3227061125baff2ce3f912a','8c02560ed7c63b2b','entrypoint',39830,'{}','claude','','','','','');
INSERT INTO "decisions" VALUES(7,'1798902044.925274-19325-2144525898',1.79890204500961160662e+09,'root','','sample-session','','PostToolUse','mcp__mot-ledger__query_ledger','','pass','consult','','hard','/tmp/sample/shop','/tmp/sample/shop','add_numbers','2d4d8496b6b8585672db589c3807cb252b59770189ddb0132449bd8a79a5d112','8c02560ed7c63b2b','entrypoint',33970,'{"citations":1,"cited":["src/app.py"]}','claude','consult','','','','');
INSERT INTO "decisions" VALUES(8,'1798902045.061768-19329-2149723337',1.79890204512457799906e+09,'root','','sample-session','','PreToolUse','Write','t66','pass','consulted','call 1 of 20','hard','/tmp/sample/shop','/tmp/sample/shop','/tmp/sample/shop/src/new.py','fe3e5da5ad4e3cd8e40f722cf51340339f401b806040582cbf1f37121116c1d0','a3fca47de1c3136b','entrypoint',58709,'{"effects":{"written":["/tmp/sample/shop/src/new.py"]}}','claude','consulted','','','','');
INSERT INTO "decisions" VALUES(9,'1798902045.274480-19360-173661332',1.79890204527510476112e+09,'root','','sample-session','','Stop','','','pass','receipt','1 file changed (new.py); since then no check has run.','hard','/tmp/sample/shop','/tmp/sample/shop','','','8c02560ed7c63b2b','daemon',21475,'{"receipt":{"files":1,"checks":{}}}','claude','','','receipt','','');
INSERT INTO "decisions" VALUES(10,'1798902045.398570-19368-285971308',1.79890204540007066723e+09,'root','','sample-session','','PreToolUse','Bash','','ask','cloud.infrastructure','ledger-gate needs approval for `terraform destroy` [rule cloud.infrastructure]: It destroys infrastructure, or changes it without a review. Instead: Run a plan, and show it to the user.','hard','','/tmp/sample/notes','terraform destroy','11b1212c3467cc95264262826ddffe90f97143720179e40aad3d22377190ae6d','a3fca47de1c3136b','daemon',1220,'{"fingerprint":{"digest":"ab48107d999686a621ccfadba5611bb5","branches":[]},"stopped_by":[["cloud.infrastructure","built-in"]],"guard":"ask","layer":"built-in","effects":{"writes_unnamed":true}}','claude','no-project','cloud.infrastructure','','','It destroys infrastructure, or changes it without a review.');
INSERT INTO "decisions" VALUES(11,'1798902045734215781-507001f0d80db944',1.79890204573623728751e+09,'root','','','','PolicyChange','','','changed','','','','','','policy.json','','507001f0d80db944','',0,'{}','','','','','','');
INSERT INTO "decisions" VALUES(12,'1798902045.746333-19387-3245324270',1.798902045747187376e+09,'root','','sample-session','','PreToolUse','Bash','','ask','containers.cluster-delete','ledger-gate needs approval for `kubectl delete namespace shop` [rule containers.cluster-delete]: It deletes cluster resources, or takes nodes out of service. Instead: Check the context, and try it with --dry-run=client.','hard','','/tmp/sample/notes','kubectl delete namespace shop','157a33c75a93d3930abb4333b7e14b53947183191b9734ea4c7a73e7acfa91cd','507001f0d80db944','daemon',1747,'{"fingerprint":{"digest":"b9305d2131f23620ff5efed6dcdaeaef","branches":[]},"stopped_by":[["containers.cluster-delete","built-in"]],"guard":"ask","layer":"built-in","effects":{"writes_unnamed":true}}','claude','no-project','containers.cluster-delete','','','It deletes cluster resources, or takes nodes out of service.');
INSERT INTO "decisions" VALUES(13,'1798902046004089672-969eea62d95f5d5e',1.79890204600992059712e+09,'root','','','','PolicyChange','','','changed','','','','','','switches.json','','969eea62d95f5d5e','',0,'{}','','','','','','');
INSERT INTO "decisions" VALUES(14,'1798902046109182139-8e969208edd00163',1.79890204612234425539e+09,'root','','','','PolicyChange','','','changed','','','','','','config.json','','8e969208edd00163','',0,'{}','','','','','','');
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
INSERT INTO "failing_commands" VALUES('sample-session','','11af27824fe0227b8fe15745e188895d539f05eadeb843752fc4c4112c2189eb','1798902045.300625-19361-206348561',1.79890204530122113221e+09,1);
CREATE TABLE gate_keys (
    session_id TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    updated_at DOUBLE PRECISION NOT NULL,
    state TEXT NOT NULL,
    PRIMARY KEY (session_id, agent_id)
);
INSERT INTO "gate_keys" VALUES('ledger-gate-self-test-1fb82fbdb5a56bbf','',1.79890204286870360379e+09,'{"consulted_at":1798902042.8446465,"calls":1,"credit":true,"citations":["sample.py:1-2 prove_the_gate"]}');
INSERT INTO "gate_keys" VALUES('ledger-gate-self-test-869fa6a401b17057','',1.79890204405422258378e+09,'{"consulted_at":1798902044.0443034,"calls":1,"credit":true,"citations":["sample.py:1-2 prove_the_gate"]}');
INSERT INTO "gate_keys" VALUES('sample-session','',1.79890204512457799906e+09,'{"consulted_at":1798902045.0096116,"calls":1,"credit":true,"citations":["src/app.py:1-2"]}');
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
INSERT INTO "migrations" VALUES('0076_listed_decisions.sql');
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
INSERT INTO "session_edits" VALUES('sample-session','','/tmp/sample/shop/src/new.py','/tmp/sample/shop',1.79890204524037528033e+09,1.79890204524037528033e+09);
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
INSERT INTO "stops" VALUES(10,1.79890204540007066723e+09,'sample-session','','11b1212c3467cc95264262826ddffe90f97143720179e40aad3d22377190ae6d','ab48107d999686a621ccfadba5611bb5','ask','allowed-always',1.79890204573722052574e+09,0);
INSERT INTO "stops" VALUES(12,1.798902045747187376e+09,'sample-session','','157a33c75a93d3930abb4333b7e14b53947183191b9734ea4c7a73e7acfa91cd','b9305d2131f23620ff5efed6dcdaeaef','ask','allowed-once',1.79890204592847776417e+09,0);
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
