-- name: other_holders
-- There can be several after an import, which brings the marks of the exported workspace.
SELECT w.* FROM marks m
JOIN workspaces w ON w.id = m.workspace_id
WHERE m.name = %(mark)s AND m.value = %(id)s AND w.folder IS NOT NULL AND w.id IS DISTINCT FROM %(workspace)s
ORDER BY w.id;
