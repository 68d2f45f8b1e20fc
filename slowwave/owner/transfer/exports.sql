-- name: rows
-- The rows are ordered by their key, so that equal workspaces give equal lines.
SELECT '{{"table":' || to_json(%(table)s::text) || ',"row":' || row_to_json(r) || '}}' AS line
FROM (SELECT {columns} FROM {table} WHERE workspace_id = %(workspace)s) r
ORDER BY {key};
