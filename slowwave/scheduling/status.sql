-- name: suspects
SELECT w.* FROM workspaces w LEFT JOIN jobs j ON j.scope_id = w.id
WHERE w.scheduled AND (
    ({{job_failed}}) OR CASE WHEN j.schedule_hash IS NULL THEN w.created_at ELSE least(j.due_at, j.next_at) END < %(before)s
)
ORDER BY w.id LIMIT %(most)s;

-- name: overview
SELECT count(*) AS workspaces, count(j.due_at) AS waiting, count(*) FILTER (WHERE {{job_failed}}) AS failed
FROM workspaces w LEFT JOIN jobs j ON j.scope_id = w.id WHERE w.scheduled;
