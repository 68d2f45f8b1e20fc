-- name: promoted
SELECT memory_id FROM lifecycle WHERE workspace_id = %(workspace)s AND promoted;
