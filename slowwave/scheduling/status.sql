-- name: suspects
SELECT w.* FROM workspaces w LEFT JOIN jobs j ON j.scope_id = w.id
WHERE w.scheduled AND (
    CASE WHEN j.schedule_hash IS NULL THEN w.created_at ELSE least(j.due_at, j.next_at) END < %(before)s
    OR ({{job_error}}) IS NOT NULL OR ({{last_dream_status}}) IN ('failed', 'interrupted', 'stopped')
)
ORDER BY w.id LIMIT %(most)s;

-- name: overview
SELECT count(*) AS workspaces, count(j.due_at) AS waiting,
    count(*) FILTER (WHERE ({{job_error}}) IS NOT NULL OR ({{last_dream_status}}) IN ('failed', 'interrupted')) AS failed
FROM workspaces w LEFT JOIN jobs j ON j.scope_id = w.id WHERE w.scheduled;
