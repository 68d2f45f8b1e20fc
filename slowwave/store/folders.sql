-- name: other_holders
-- Several workspaces can have one folder id after an import, which copies the exported workspace's saved values.
SELECT w.* FROM marks m
JOIN workspaces w ON w.id = m.workspace_id
WHERE m.name = %(key)s AND m.value = %(id)s AND w.folder IS NOT NULL AND w.id IS DISTINCT FROM %(workspace)s
ORDER BY w.id;
