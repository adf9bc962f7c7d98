BEGIN TRANSACTION;
CREATE TABLE advice_told (
    session_id TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    topic TEXT NOT NULL,
    gist TEXT NOT NULL,
    call_id TEXT NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (session_id, agent_id, topic)
);
INSERT INTO "advice_told" VALUES('sample-session','','route sql','sonnet (escalate to opus)','1798871334.600000-4d9ae36d7673',1798871334.6);
CREATE TABLE activity_blocks (
    facet TEXT NOT NULL,
    value TEXT NOT NULL,
    block BIGINT NOT NULL,
    PRIMARY KEY (facet, value, block)
);
INSERT INTO "activity_blocks" VALUES('verdict','changed',0);
INSERT INTO "activity_blocks" VALUES('developer','root',0);
INSERT INTO "activity_blocks" VALUES('verdict','deny',0);
INSERT INTO "activity_blocks" VALUES('verdict','pass',0);
INSERT INTO "activity_blocks" VALUES('rule','never-consulted',0);
INSERT INTO "activity_blocks" VALUES('rule','consult',0);
INSERT INTO "activity_blocks" VALUES('tool','Read',0);
INSERT INTO "activity_blocks" VALUES('tool','mcp__mot-ledger__query_ledger',0);
INSERT INTO "activity_blocks" VALUES('repo','/tmp/sample/shop',0);
INSERT INTO "activity_blocks" VALUES('session_id','sample-session',0);
CREATE TABLE activity_counts (
    hour BIGINT NOT NULL,
    team TEXT NOT NULL,
    event TEXT NOT NULL,
    verdict TEXT NOT NULL,
    rule TEXT NOT NULL,
    calls BIGINT NOT NULL,
    PRIMARY KEY (hour, team, event, verdict, rule)
);
INSERT INTO "activity_counts" VALUES(499686,'','PolicyChange','changed','',5);
INSERT INTO "activity_counts" VALUES(499686,'','PostToolUse','pass','consult',1);
INSERT INTO "activity_counts" VALUES(499686,'','PreToolUse','deny','never-consulted',1);
CREATE TABLE activity_names (
    facet TEXT NOT NULL,
    value TEXT NOT NULL,
    block BIGINT NOT NULL,
    PRIMARY KEY (facet, value)
);
INSERT INTO "activity_names" VALUES('developer','root',0);
INSERT INTO "activity_names" VALUES('rule','consult',0);
INSERT INTO "activity_names" VALUES('rule','never-consulted',0);
INSERT INTO "activity_names" VALUES('tool','Read',0);
INSERT INTO "activity_names" VALUES('tool','mcp__mot-ledger__query_ledger',0);
CREATE TABLE activity_progress (rolled_id BIGINT NOT NULL);
INSERT INTO "activity_progress" VALUES(7);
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
INSERT INTO "activity_sessions" VALUES('sample-session','root','','/tmp/sample/shop',1.79887133630795192722e+09,1.79887133657592988011e+09,2,0,1);
CREATE TABLE activity_timings (
    hour BIGINT NOT NULL,
    team TEXT NOT NULL,
    up_to BIGINT NOT NULL,
    calls BIGINT NOT NULL,
    PRIMARY KEY (hour, team, up_to)
);
INSERT INTO "activity_timings" VALUES(499686,'',50000,1);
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
INSERT INTO "decisions" VALUES(1,'1798871334.517412-4d9ae36d7673',1.79887133451742196087e+09,'root','','','','PolicyChange','','','changed','','','','','','config.json','','8c02560ed7c63b2b','',0,'{}');
INSERT INTO "decisions" VALUES(2,'1798871334.538215-d898a05814a4',1.79887133453822946546e+09,'root','','','','PolicyChange','','','changed','','','','','','policy.json','','8721cd0253c5ed36','',0,'{}');
INSERT INTO "decisions" VALUES(3,'1798871334.542902-78a0325d6495',1798871334.54291,'root','','','','PolicyChange','','','changed','','','','','','routing_table.json','','fc11f759c6081801','',0,'{}');
INSERT INTO "decisions" VALUES(4,'1798871334.548781-c44731aa6aae',1.79887133454878878589e+09,'root','','','','PolicyChange','','','changed','','','','','','personas.json','','d5f42c021414eee3','',0,'{}');
INSERT INTO "decisions" VALUES(5,'1798871335.802272-7a2de6f756c3',1.79887133580228209496e+09,'root','','','','PolicyChange','','','changed','','','','','','config.json','','8a879a4e40357b87','',0,'{}');
INSERT INTO "decisions" VALUES(6,'1798871336.218707-26518-3160512246',1.79887133630795192722e+09,'root','','sample-session','','PreToolUse','Read','','deny','never-consulted','ledger-gate (never-consulted): you have not consulted the code ledger yet. Call mcp__mot-ledger__query_ledger with the question you actually need answered (name a symbol: a type, method, setting or table), such as {"query": "app"}, then retry the call. If the tool is not loaded, ToolSearch "select:mcp__mot-ledger__query_ledger" loads it.','hard','/tmp/sample/shop','/tmp/sample/shop','/tmp/sample/shop/src/app.py','5c68a6a9fecc42f07ccdd2a2a5d1cdf97e536c84ca31057b009b759783ea7582','8721cd0253c5ed36','entrypoint',33213,'{}');
INSERT INTO "decisions" VALUES(7,'1798871336.364663-26548-922021059',1.79887133657592988011e+09,'root','','sample-session','','PostToolUse','mcp__mot-ledger__query_ledger','','pass','consult','','hard','/tmp/sample/shop','/tmp/sample/shop','add_numbers','fd76fd772f295909af52cb6b1ead813b8995d4076332c4f3280ad1ec95adde56','8a879a4e40357b87','entrypoint',55849,'{"citations":1}');
INSERT INTO "decisions" VALUES(8,'1798871336.636413-26599-2836224894',1.79887133667138552663e+09,'root','','sample-session','','PreToolUse','Read','','pass','consulted','call 1 of 20','hard','/tmp/sample/shop','/tmp/sample/shop','/tmp/sample/shop/src/app.py','5c68a6a9fecc42f07ccdd2a2a5d1cdf97e536c84ca31057b009b759783ea7582','8721cd0253c5ed36','daemon',31811,'{}');
INSERT INTO "decisions" VALUES(9,'1798871336.710101-26600-205410114',1.79887133671591210358e+09,'root','','sample-session','','UserPromptSubmit','','','pass','','','hard','/tmp/sample/shop','/tmp/sample/shop','','c0b04135edc2e59563ee1cde2ab8c803459b08ad106b98964a4d9e7e44b64107','8721cd0253c5ed36','daemon',28097,'{"category":"general","model_advised":"sonnet","reason":"the default, as no model is measured for general tasks","personas":[]}');
INSERT INTO "decisions" VALUES(10,'1798871336.749526-26601-1870625317',1.79887133675283932684e+09,'root','','sample-bypass','','PreToolUse','Bash','','pass','bypass','LEDGER_GATE_BYPASS is set','hard','/tmp/sample/shop','/tmp/sample/shop','make docs','02eabc2942eddee0ec046c53f99f55cc25dff60cc5ab986793a7df136210eb44','8721cd0253c5ed36','daemon',7873,'{}');
INSERT INTO "decisions" VALUES(11,'1798871337.960006-7c61df05dc60',1.79887133796001887327e+09,'root','','','','PolicyChange','','','changed','','','','','','policy.json','','730659701b193820','',0,'{}');
INSERT INTO "decisions" VALUES(12,'1798871338.646012-a795efb34f87',1.79887133864946222308e+09,'root','','1958c3e3-a295-4734-a857-3a1a0580da3b','','SessionStart','','','pass','','','off','/tmp/sample/shop','/tmp/sample/shop/runs/20270102-062858-0ff800','','','8a879a4e40357b87','entrypoint',76472,'{}');
INSERT INTO "decisions" VALUES(13,'1798871339.028543-ac7853decfcf',1798871339.03636,'root','','87a2c19b-105e-4cd9-8b6b-dfa303433838','','SessionStart','','','pass','','','off','/tmp/sample/shop','/tmp/sample/shop/runs/20270102-062858-0ff800','','','8a879a4e40357b87','entrypoint',149540,'{}');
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
INSERT INTO "experiment_revisions" VALUES('e47c70b08a83','the installed version',1.79887133620157766344e+09,'v4d32dd85400e',0);
INSERT INTO "experiment_revisions" VALUES('e47c70b08a83','the ledger''s guidance',1.79887133620160913471e+09,'9e6713c247dcd739',0);
INSERT INTO "experiment_revisions" VALUES('e47c70b08a83','/tmp/sample/home/.claude/CLAUDE.md',1.79887133620161986354e+09,'',0);
INSERT INTO "experiment_revisions" VALUES('e47c70b08a83','/tmp/sample/shop/CLAUDE.md',1.79887133633849763871e+09,'',0);
INSERT INTO "experiment_revisions" VALUES('e47c70b08a83','/tmp/sample/shop/CLAUDE.local.md',1.79887133633853292472e+09,'',0);
INSERT INTO "experiment_revisions" VALUES('e47c70b08a83','/tmp/sample/shop/.claude/CLAUDE.md',1.79887133633854365355e+09,'',0);
INSERT INTO "experiment_revisions" VALUES('e47c70b08a83','/tmp/sample/shop/AGENTS.md',1.79887133633855462078e+09,'',0);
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
INSERT INTO "experiment_sessions" VALUES('e47c70b08a83','sample-session','root','/tmp/sample/shop','A/A','A','',1.79887133630795192722e+09,0.0,'{}');
INSERT INTO "experiment_sessions" VALUES('e47c70b08a83','sample-bypass','root','/tmp/sample/shop','A/A','','bypass',1.79887133675283932684e+09,0.0,'{}');
CREATE TABLE experiments (
    id TEXT PRIMARY KEY,
    started_at DOUBLE PRECISION NOT NULL,
    ends_by DOUBLE PRECISION NOT NULL,
    ended_at DOUBLE PRECISION,
    plan TEXT NOT NULL
);
INSERT INTO "experiments" VALUES('e47c70b08a83',1.79887133619994378083e+09,1.80431453619994378086e+09,1.79887133698305249208e+09,'{"format":1,"started_at":1798871336.1999438,"seed":1,"min_days":28,"max_days":56,"sessions_per_arm":600,"outcomes":["tree_search_named","denials","edits","tree_search_after_read","ledger_share"],"margin":1.25,"negligible_per_hour":0.1,"confidence":0.95,"abort_below":0.6,"abort_confidence":0.995}');
CREATE TABLE gate_keys (
    session_id TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    updated_at DOUBLE PRECISION NOT NULL,
    state TEXT NOT NULL,
    PRIMARY KEY (session_id, agent_id)
);
INSERT INTO "gate_keys" VALUES('ledger-gate-self-test-58c5f2fe9f86db46','',1.79887133577203297621e+09,'{"consulted_at":1798871335.7675169,"calls":1,"credit":true,"citations":["sample.py:1-2 prove_the_gate"]}');
INSERT INTO "gate_keys" VALUES('sample-session','',1.79887133667138552663e+09,'{"consulted_at":1798871336.5759299,"calls":1,"credit":true,"citations":["src/app.py:1-2"]}');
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
INSERT INTO "migrations" VALUES('0030_team.sql');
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
INSERT INTO "replay_sample" VALUES('f14c36b97dd9c472942d712e',0,1.79887133764598321911e+09,'Where are totals added?','general','/tmp/sample/shop','');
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
INSERT INTO "tokens" VALUES('6bebf41af833','0344fba7d6f265f191e093e7dee710685b41f0394cec2850ffe8314491c5d749','token','','ana','',0,1.79887133778655457496e+09,NULL,NULL);
CREATE INDEX decisions_by_time ON decisions (at);
CREATE INDEX experiment_sessions_by_repo ON experiment_sessions (experiment_id, repo, phase, arm);
CREATE INDEX document_versions_by_name ON document_versions (name, id);
CREATE INDEX activity_sessions_by_time ON activity_sessions (last_at);
CREATE INDEX decisions_bypassed ON decisions (at) WHERE rule = 'bypass';
CREATE INDEX decisions_consulted ON decisions (id) WHERE rule = 'consult';
CREATE INDEX laptops_by_developer ON laptops (developer);
COMMIT;
PRAGMA user_version = 0;
