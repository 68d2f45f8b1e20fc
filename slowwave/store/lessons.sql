-- name: teach
-- A pin or a rewording leaves a keep in place, so that the memory is still kept once it is unpinned.
INSERT INTO lessons (workspace_id, memory_id, kind, at, withdrawn)
SELECT workspace_id, id, %(kind)s, %(now)s, %(withdrawn)s
FROM memories WHERE workspace_id = %(workspace)s AND id = ANY(%(ids)s)
ON CONFLICT (workspace_id, memory_id) DO UPDATE
SET kind = CASE WHEN lessons.kind = 'approved' AND excluded.kind <> 'rejected' THEN 'approved' ELSE excluded.kind END,
    at = excluded.at, withdrawn = excluded.withdrawn;

-- name: in_force
SELECT w.memory_id, w.kind, w.at, {{full_text}} AS text
FROM lessons w
JOIN lifecycle l ON (l.workspace_id, l.memory_id) = (w.workspace_id, w.memory_id)
JOIN memories m ON (m.workspace_id, m.id) = (w.workspace_id, w.memory_id)
WHERE w.workspace_id = %(workspace)s AND ({{lesson_in_force}})
ORDER BY w.at DESC, m.text COLLATE "C", m.id;

-- name: withdraw
UPDATE lessons SET withdrawn = true WHERE workspace_id = %(workspace)s AND memory_id = ANY(%(ids)s);
