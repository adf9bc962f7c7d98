BEGIN TRANSACTION;
CREATE TABLE entries (
        id INTEGER PRIMARY KEY, at REAL NOT NULL, agent TEXT NOT NULL, task_id TEXT NOT NULL,
        model TEXT NOT NULL, objective TEXT NOT NULL, status TEXT NOT NULL, score REAL,
        reputation REAL NOT NULL, evidence TEXT NOT NULL);
INSERT INTO "entries" VALUES(1,1.79887133740623950963e+09,'sample-agent','task-dbc53a07faf5','sample-agent','Keep the app','passed',1.0,0.79,'{"contract": {"version": 1, "objective": "Keep the app", "acceptance_criteria": ["It exists"], "required_files": ["src/app.py"], "run_tests": null, "must_pass": [], "allow_test_changes": [], "run_lint": null, "lint_paths": [], "check_syntax": true, "min_file_size": 0, "constraints": [], "max_retries": 3, "timeout_seconds": 900.0, "verification_mode": "deterministic", "task_type": "custom", "council_size": 3, "council_prompt": null, "task_id": "task-dbc53a07faf5"}, "checks": [{"check": "files", "status": "passed", "findings": [], "output": ""}, {"check": "ast", "status": "passed", "findings": [], "output": ""}], "attempts": [{"claim": "success", "status": "passed"}], "notices": []}');
CREATE INDEX entries_by_agent ON entries (agent, id);
CREATE UNIQUE INDEX one_score_a_task ON entries (agent, task_id) WHERE score IS NOT NULL;
COMMIT;
PRAGMA user_version = 1;
