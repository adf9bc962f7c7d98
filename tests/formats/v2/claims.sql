CREATE TABLE agent_turns (
    session_id TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    state TEXT NOT NULL,
    PRIMARY KEY (session_id, agent_id)
);
INSERT INTO "agent_turns" VALUES('sample-session','',1.7989001284129633903e+09,'{"began":1798900128.0323536,"is_sent_back":true}');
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
INSERT INTO "check_runs" VALUES('sample-session','','call-7',1.79890012818753027915e+09,'/home/dev/project','tests','pytest','/home/dev/project','failed',3,1,'tests/test_app.py::test_sum',1798900128080388,'');
INSERT INTO "check_runs" VALUES('sample-session','','call-9',1.79890012835073709492e+09,'/home/dev/project','tests','pytest','/home/dev/project','failed',3,1,'tests/test_app.py::test_sum',1798900128080389,'');
CREATE TABLE edited_tests (
    session_id TEXT NOT NULL,
    path TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    before_edits TEXT NOT NULL,
    after_edits TEXT NOT NULL,
    PRIMARY KEY (session_id, path)
);
INSERT INTO "edited_tests" VALUES('sample-session','/home/dev/project/tests/test_app.py','',1.7989001283070416451e+09,'{"test_sum":["test_sum",1,1,0],"test_zero":["test_zero",1,1,0]}','{"test_sum":["test_sum",1,1,1],"test_zero":["test_zero",1,1,0]}');
CREATE TABLE failing_commands (
    session_id TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    command_hash TEXT NOT NULL,
    call_id TEXT NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    times INTEGER NOT NULL,
    PRIMARY KEY (session_id, agent_id, command_hash)
);
INSERT INTO "failing_commands" VALUES('sample-session','','5e76d5ce13407c233a28a16b85117d3af3f441275309ff802ef715617863a9d2','1798900128.350587-d488898c804e',1.79890012835073709492e+09,1);
CREATE TABLE migrations (name TEXT PRIMARY KEY);
INSERT INTO "migrations" VALUES('0060_claims.sql');
CREATE TABLE session_edits (
    session_id TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    path TEXT NOT NULL,
    root TEXT NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    code_at DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (session_id, agent_id, path)
);
INSERT INTO "session_edits" VALUES('sample-session','','/home/dev/project/src/app.py','/home/dev/project',1.79890012815669751169e+09,1.79890012815669751169e+09);
INSERT INTO "session_edits" VALUES('sample-session','','/home/dev/project/tests/test_app.py','/home/dev/project',1.7989001283070416451e+09,1.7989001283070416451e+09);
CREATE INDEX check_runs_by_kind ON check_runs (session_id, kind, at);
CREATE INDEX session_edits_by_time ON session_edits (session_id, code_at);
