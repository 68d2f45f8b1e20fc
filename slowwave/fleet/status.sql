-- name: suspects
-- A dream that is quiet, or run by hand, takes no turn, and still makes a failed one good.
SELECT w.* FROM workspaces w LEFT JOIN turns t ON t.scope_id = w.id
WHERE w.scheduled AND (
    t.failed_in IS NOT NULL AND NOT EXISTS (
        SELECT FROM runs WHERE workspace_id = w.id AND verb = 'dream' AND status = 'completed' AND started_at > t.ended_at
    ) OR CASE WHEN t.terms IS NULL THEN w.created_at ELSE least(t.due_at, t.next_at) END < %(before)s
)
ORDER BY w.id LIMIT %(most)s;

-- name: overview
SELECT count(*) AS workspaces, count(t.due_at) AS waiting, count(*) FILTER (
    WHERE t.failed_in IS NOT NULL AND NOT EXISTS (
        SELECT FROM runs WHERE workspace_id = w.id AND verb = 'dream' AND status = 'completed' AND started_at > t.ended_at
    )
) AS failed
FROM workspaces w LEFT JOIN turns t ON t.scope_id = w.id WHERE w.scheduled;
