-- name: latest
SELECT id, verb, status, started_at, warnings,
    coalesce((counts ->> 'passages_moved')::int, 0) + coalesce((counts ->> 'files_linked')::int, 0) AS passages,
    (
        SELECT count(*) FROM decisions d
        WHERE (d.workspace_id, d.run_id) = (r.workspace_id, r.id) AND d.action IN ('archived', 'quarantined')
            AND NOT starts_with(d.reason, 'junk') AND d.before -> 'promoted' IS DISTINCT FROM 'true'
    ) AS retired
FROM runs r
WHERE workspace_id = %(workspace)s AND verb = ANY(%(verbs)s) AND started_at >= %(since)s AND (
    verb = 'dream' OR EXISTS (
        SELECT FROM decisions d
        WHERE (d.workspace_id, d.run_id) = (r.workspace_id, r.id)
            AND d.action IN ('promoted', 'demoted', 'archived', 'quarantined')
    )
)
ORDER BY number DESC LIMIT %(limit)s;

-- name: undos
-- Each undo that changed something, earliest first, with the run that its reasons name.
SELECT r.id AS run_id, named.undone FROM runs r
CROSS JOIN LATERAL (
    SELECT substring(reason FROM 'run (\S+) was undone$') FROM decisions d
    WHERE (d.workspace_id, d.run_id) = (r.workspace_id, r.id) AND d.reason LIKE '%% was undone' LIMIT 1
) named (undone)
WHERE r.workspace_id = %(workspace)s AND r.verb = 'undo' ORDER BY r.number;
