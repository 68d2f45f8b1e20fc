-- name: statuses
SELECT status, count(*) FROM lifecycle l WHERE workspace_id = %(workspace)s AND {{is_ranked}} GROUP BY status;

-- name: status_changes
-- How many memories each status gained or lost on each day after `since`. A replaced wording starts out archived.
WITH moves AS (
    SELECT at, before ->> 'status' AS left_status, CASE action WHEN 'restored' THEN 'active' ELSE action END AS status
    FROM decisions
    WHERE workspace_id = %(workspace)s AND at >= %(since)s
        AND action IN ('restored', 'quarantined', 'archived') AND before ? 'status'
    UNION ALL
    SELECT m.created_at, NULL, CASE WHEN l.reason = 'replaced' THEN 'archived' ELSE 'active' END
    FROM memories m
    JOIN lifecycle l ON (l.workspace_id, l.memory_id) = (m.workspace_id, m.id)
    WHERE m.workspace_id = %(workspace)s AND m.created_at >= %(since)s AND {{is_ranked}}
)
SELECT width_bucket(at, %(midnights)s) - 1 AS day, side.status, sum(side.change) AS change
FROM moves, LATERAL (VALUES (moves.status, 1), (left_status, -1)) side (status, change)
WHERE side.status IS NOT NULL
GROUP BY 1, 2;

-- name: file_sizes
SELECT started_at, (counts ->> 'file_chars')::int AS used, (counts ->> 'budget_chars')::int AS budget
FROM runs
WHERE workspace_id = %(workspace)s AND counts ? 'file_chars' AND started_at BETWEEN %(since)s AND %(now)s
ORDER BY started_at, number;

-- name: due
-- What is overdue counts for the first day.
SELECT greatest(width_bucket(due_at, %(midnights)s) - 1, 0) AS day, due_reason AS reason, count(*)
FROM lifecycle l
WHERE workspace_id = %(workspace)s AND {{is_ranked}} AND due_at < %(end)s AND set_aside IS NULL
GROUP BY 1, 2;
