-- name: last_success
SELECT finished_at FROM runs
WHERE workspace_id = %(workspace)s AND verb = 'dream' AND status = 'completed' ORDER BY number DESC LIMIT 1;

-- name: runs_with_failed_pages
-- Returns the latest run of each verb, unless a completed dream has since done that work again.
SELECT id FROM (
    SELECT DISTINCT ON (verb) id, number FROM runs WHERE workspace_id = %(workspace)s ORDER BY verb, number DESC
) latest
WHERE number > (
    SELECT coalesce(max(number), 0) FROM runs
    WHERE workspace_id = %(workspace)s AND verb = 'dream' AND status = 'completed'
)
ORDER BY number;

-- name: counts
SELECT count(*) FILTER (WHERE status = 'active') AS active,
    count(*) FILTER (WHERE promoted) AS promoted,
    count(*) FILTER (WHERE pinned) AS pinned,
    count(*) FILTER (WHERE status = 'quarantined') AS quarantined,
    count(*) FILTER (WHERE status = 'archived') AS archived
FROM lifecycle l WHERE workspace_id = %(workspace)s AND ({{is_ranked}} OR promoted OR pinned);

-- name: connection
SELECT (SELECT count(*) FROM notes WHERE workspace_id = %(workspace)s) AS notes,
    (SELECT max(at) FROM evidence WHERE workspace_id = %(workspace)s AND kind = 'recall') AS recall;
