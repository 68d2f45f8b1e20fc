-- name: replace
-- Touches only the rows that differ, so that a quiet night writes next to nothing.
WITH outdated AS (DELETE FROM verdicts WHERE workspace_id = %(workspace)s AND memory_id <> ALL(%(ids)s))
INSERT INTO verdicts (workspace_id, memory_id, verdict, suggestion)
SELECT %(workspace)s, memory_id, verdict, suggestion FROM (
    SELECT memory_id, verdict, suggestion FROM jsonb_populate_recordset(NULL::verdicts, %(rows)s)
    EXCEPT SELECT memory_id, verdict, suggestion FROM verdicts WHERE workspace_id = %(workspace)s
) differing
ON CONFLICT (workspace_id, memory_id) DO UPDATE SET verdict = excluded.verdict, suggestion = excluded.suggestion;
