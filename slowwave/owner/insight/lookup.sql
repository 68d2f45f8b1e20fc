-- name: texts
SELECT id, text FROM memories WHERE workspace_id = %(workspace)s AND id > %(after)s ORDER BY id LIMIT 5000;

-- name: at_line
SELECT DISTINCT memory_id FROM sources
WHERE workspace_id = %(workspace)s AND path = %(path)s AND %(line)s BETWEEN start_line AND end_line
    AND state IN ('live', 'cited')
ORDER BY memory_id;

-- name: refusals
SELECT path, start_line, end_line, reason, excerpt FROM refusals
WHERE workspace_id = %(workspace)s AND path = coalesce(%(path)s, path)
ORDER BY path, position;
