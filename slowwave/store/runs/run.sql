-- name: earlier_attempt
SELECT id, finished_stages, counts,
    (SELECT coalesce(max(number), 0) FROM pages p WHERE p.workspace_id = r.workspace_id AND p.run_id = r.id) AS last_page
FROM runs r WHERE workspace_id = %(workspace)s AND flow_run_id = %(flow_run)s;

-- name: mark_interrupted
-- Whoever holds the lock knows that no other run is alive.
UPDATE runs SET status = 'interrupted'
WHERE workspace_id = %(workspace)s AND status = 'running' AND id <> %(run)s
RETURNING id;

-- name: begin
INSERT INTO runs (workspace_id, id, number, verb, status, flow_run_id, started_at, finished_stages, counts, warnings)
SELECT %(workspace)s, %(run)s, coalesce(max(number), 0) + 1, %(verb)s, 'running', %(flow_run)s, %(now)s, '{}', '{}', '[]'
FROM runs WHERE workspace_id = %(workspace)s
ON CONFLICT (workspace_id, id) DO UPDATE SET status = 'running', finished_at = NULL, error = NULL;

-- name: save_page
INSERT INTO pages (workspace_id, run_id, number, stage, status, size, ids, error)
VALUES (%(workspace)s, %(run)s, %(number)s, %(stage)s, %(status)s, %(size)s, %(ids)s, %(error)s)
ON CONFLICT (workspace_id, run_id, number) DO UPDATE
SET status = excluded.status, ids = excluded.ids, error = excluded.error;

-- name: save_progress
UPDATE runs SET finished_stages = %(stages)s, counts = %(counts)s, warnings = %(warnings)s
WHERE workspace_id = %(workspace)s AND id = %(run)s;

-- name: end
UPDATE runs SET status = %(status)s, error = %(error)s, finished_at = %(finished)s
WHERE workspace_id = %(workspace)s AND id = %(run)s;

-- name: complete_if_mended
-- A run with an error of its own ended early, so it stays failed.
UPDATE runs SET status = 'completed'
WHERE workspace_id = %(workspace)s AND id = %(run)s AND status = 'failed' AND error IS NULL AND verb <> 'retry'
    AND NOT EXISTS (SELECT FROM pages WHERE workspace_id = %(workspace)s AND run_id = %(run)s AND status = 'failed');
