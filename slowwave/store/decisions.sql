-- name: dismiss
-- Keeps these pairs from being merged or superseded again.
INSERT INTO pairs (workspace_id, earlier_id, later_id, relation, dismissed)
SELECT %(workspace)s, id, other_id, CASE action WHEN 'merge' THEN 'restates' ELSE 'supersedes' END, true
FROM jsonb_to_recordset(%(rows)s) AS pair (id text, other_id text, action text)
ON CONFLICT (workspace_id, earlier_id, later_id) DO UPDATE SET dismissed = true;

-- name: owners_lines
SELECT memory_id FROM lifecycle WHERE workspace_id = %(workspace)s AND pinned AND status = 'active'
UNION
SELECT l.memory_id FROM lessons w JOIN lifecycle l USING (workspace_id, memory_id)
WHERE w.workspace_id = %(workspace)s AND %(kept_too)s AND w.kind = 'approved' AND l.status = 'active' AND NOT l.rejected;
