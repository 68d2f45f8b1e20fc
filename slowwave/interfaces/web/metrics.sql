-- name: levels
SELECT
    (SELECT count(*) FROM jobs WHERE due_at IS NOT NULL AND scope_id NOT IN ({{running_jobs}})) AS dreams_waiting,
    (SELECT count(*) FROM jobs WHERE scope_id IN ({{running_jobs}})) AS dreams_running,
    (SELECT count(*) FROM workspaces) AS workspaces,
    (SELECT count(*) FROM lifecycle WHERE status = 'active') AS memories,
    (
        SELECT count(*) FROM runs
        WHERE verb = 'dream' AND status = 'completed' AND finished_at > now() - interval '24 hours'
    ) AS recent_dreams,
    (SELECT count(*) FROM pages WHERE status = 'failed') AS failed_pages;
