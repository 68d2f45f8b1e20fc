-- name: replace_verdicts
-- Touches only the rows that differ, so that a quiet night writes next to nothing.
WITH outdated AS (DELETE FROM verdicts WHERE workspace_id = %(workspace)s AND memory_id <> ALL(%(ids)s))
INSERT INTO verdicts (workspace_id, memory_id, verdict)
SELECT %(workspace)s, memory_id, verdict FROM jsonb_populate_recordset(NULL::verdicts, %(rows)s)
ON CONFLICT (workspace_id, memory_id) DO UPDATE SET verdict = excluded.verdict
WHERE verdicts.verdict <> excluded.verdict;

-- name: any_withdrawn
SELECT EXISTS (
    SELECT jsonb_object_keys(value -> 'entries') COLLATE "C" FROM marks
    WHERE workspace_id = %(workspace)s AND name = 'published'
    EXCEPT
    SELECT memory_id FROM lifecycle WHERE workspace_id = %(workspace)s AND promoted
);
