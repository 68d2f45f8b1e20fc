-- name: has_page
SELECT EXISTS (SELECT FROM pages WHERE workspace_id = %(workspace)s AND run_id = %(run)s AND number = %(number)s);

-- name: complete_if_mended
-- A run with an error of its own ended early, so it stays failed.
UPDATE runs SET status = 'completed'
WHERE workspace_id = %(workspace)s AND id = %(run)s AND status = 'failed' AND error IS NULL AND verb <> 'retry'
    AND NOT EXISTS (SELECT FROM pages WHERE workspace_id = %(workspace)s AND run_id = %(run)s AND status = 'failed');
