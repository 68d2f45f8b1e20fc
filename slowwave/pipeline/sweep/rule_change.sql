-- name: any_outdated
-- Reads the two ends of an index.
SELECT min(rule) < %(rule)s OR max(rule) > %(rule)s FROM lifecycle
WHERE workspace_id = %(workspace)s AND status <> 'archived';

-- name: outdated
SELECT memory_id FROM lifecycle
WHERE workspace_id = %(workspace)s AND status <> 'archived' AND rule <> %(rule)s AND set_aside IS NULL
    AND memory_id > %(after)s
ORDER BY memory_id LIMIT %(size)s;
