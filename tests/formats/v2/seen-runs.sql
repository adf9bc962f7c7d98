BEGIN TRANSACTION;
CREATE TABLE runs (key TEXT NOT NULL, at REAL NOT NULL, run TEXT NOT NULL);
INSERT INTO "runs" VALUES('c154fcae5ef78bdfa0338daaf9813ef5',1.79890204530122113221e+09,'{"ended_at": 1798902045.3012211, "failed": {"tests/test_app.py::test_sum": "e3b0c44298fc1c149afbf4c8996fb924"}, "executed": 3, "passes": 2, "ran": null, "task": "", "commit": ""}');
COMMIT;
