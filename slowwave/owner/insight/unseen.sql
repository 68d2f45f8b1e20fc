-- name: runs
SELECT id, number, status FROM runs WHERE workspace_id = %(workspace)s AND number > %(after)s AND verb = ANY(%(verbs)s);
