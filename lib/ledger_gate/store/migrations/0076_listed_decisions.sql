-- A session's total counts the rows of its timeline, which leaves out the start of a consult.
CREATE TABLE consult_starts AS
SELECT session_id, developer, count(*) AS calls FROM decisions
WHERE gate = 'consulting' AND verdict = 'pass' AND id <= (SELECT rolled_id FROM activity_progress)
GROUP BY session_id, developer;

CREATE INDEX consult_starts_by_session ON consult_starts (session_id, developer);

UPDATE activity_sessions SET calls = calls - coalesce((
    SELECT starts.calls FROM consult_starts AS starts
    WHERE starts.session_id = activity_sessions.session_id
        AND starts.developer = activity_sessions.developer
), 0);

DROP TABLE consult_starts;
