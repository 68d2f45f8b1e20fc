-- name: last_attempt
-- When the latest dream began that ran to its end, even with failed pages. If none did, when the workspace was added.
SELECT coalesce(
    (
        SELECT max(started_at) FROM runs
        WHERE workspace_id = %(workspace)s AND verb = 'dream' AND status IN ('completed', 'failed')
            AND error IS NULL AND started_at <= %(now)s
    ),
    created_at
) FROM workspaces WHERE id = %(workspace)s;

-- name: mark_all_added
INSERT INTO marks (workspace_id, name, value)
SELECT id, %(name)s, 'true' FROM workspaces WHERE scheduled ORDER BY id FOR KEY SHARE
ON CONFLICT DO NOTHING;

-- name: days_with_dreams
SELECT count(DISTINCT started_at::date) FROM runs
WHERE workspace_id = %(workspace)s AND verb = 'dream' AND status = 'completed'
    AND started_at > coalesce(%(since)s::timestamptz, '-infinity');

-- name: is_dreaming
SELECT verb = 'dream' AND status = 'running' FROM runs WHERE workspace_id = %(workspace)s ORDER BY number DESC LIMIT 1;

-- name: fleet
SELECT work_pool, pauses FROM fleet;

-- name: deploy_fleet
INSERT INTO fleet (id, work_pool, pauses) VALUES (true, %(work_pool)s, '{}')
ON CONFLICT (id) DO UPDATE SET work_pool = excluded.work_pool;

-- name: delete_fleet
-- No batch will take the scheduled jobs. Each workspace's own deployment catches up instead.
WITH dropped AS (UPDATE jobs SET due_at = NULL, tries = 0 WHERE due_at IS NOT NULL AND NOT requested)
DELETE FROM fleet;

-- name: set_fleet_pauses
UPDATE fleet SET pauses = %(pauses)s;
