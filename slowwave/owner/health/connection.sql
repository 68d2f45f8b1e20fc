-- name: seen
SELECT (SELECT count(*) FROM notes WHERE workspace_id = %(workspace)s) AS notes,
    (SELECT max(at) FROM evidence WHERE workspace_id = %(workspace)s AND kind = 'recall') AS recall;
