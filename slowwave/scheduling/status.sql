-- name: suspects
SELECT w.* FROM workspaces w LEFT JOIN turns t ON t.scope_id = w.id
WHERE w.scheduled AND (
    ({{turn_failed}}) OR CASE WHEN t.terms IS NULL THEN w.created_at ELSE least(t.due_at, t.next_at) END < %(before)s
)
ORDER BY w.id LIMIT %(most)s;

-- name: overview
SELECT count(*) AS workspaces, count(t.due_at) AS waiting, count(*) FILTER (WHERE {{turn_failed}}) AS failed
FROM workspaces w LEFT JOIN turns t ON t.scope_id = w.id WHERE w.scheduled;
