-- Old rows name only the rule that decided. This may run again, for rows written after a rollback.
UPDATE decisions SET guard = rule
WHERE guard = '' AND rule NOT IN ('', 'fault', 'unreadable') AND (
    detail LIKE '%"guard":"' || verdict || '"%' OR (event = 'UserPromptSubmit' AND verdict = 'deny')
);

UPDATE decisions SET sandbox = rule WHERE sandbox = '' AND guard <> rule AND rule = 'run-sandbox';

UPDATE decisions SET verification = rule
WHERE verification = '' AND guard <> rule AND (rule LIKE 'contract-%' OR rule = 'agent-suspended');

UPDATE decisions SET gate = 'consulting'
WHERE gate = '' AND rule = 'exempt'
    AND (tool LIKE '%query_ledger' OR subject LIKE '%ledger-gate query %')
    AND EXISTS (
        SELECT 1 FROM decisions AS later
        WHERE later.id > decisions.id AND later.id < decisions.id + 1000
            AND later.event <> decisions.event AND later.session_id = decisions.session_id
            AND later.tool_use_id = decisions.tool_use_id AND later.tool = decisions.tool
    );

UPDATE decisions SET gate = rule
WHERE gate = '' AND guard <> rule AND rule IN (
    'advisory', 'bypass', 'calls-spent', 'consult', 'consult-failed', 'consulted', 'exempt',
    'hand-off', 'ledger-down', 'never-consulted', 'new-repo', 'no-project', 'no-storage', 'off',
    'release', 'reminded', 'time-up', 'untrusted-ledger'
);

DELETE FROM activity_outcomes;

INSERT INTO activity_outcomes (hour, team, verdict, gate, verification, calls)
SELECT CAST(round(at / 3600 - 0.4999999) AS BIGINT), team, verdict, gate, verification, count(*)
FROM decisions
WHERE id <= (SELECT rolled_id FROM activity_progress) AND (gate <> '' OR verification <> '')
GROUP BY 1, 2, 3, 4, 5;

INSERT INTO activity_blocks (facet, value, block)
SELECT DISTINCT 'rule', gate, id / 1024 FROM decisions WHERE gate NOT IN ('', rule)
ON CONFLICT DO NOTHING;
