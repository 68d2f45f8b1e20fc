-- name: saying
-- The memory that a line of the block is, if any.
SELECT m.id
FROM memories m
JOIN lifecycle l ON (l.workspace_id, l.memory_id) = (m.workspace_id, m.id)
WHERE m.workspace_id = %(workspace)s AND (m.text = %(text)s OR m.body_hash = %(body_hash)s)
ORDER BY l.status = 'archived', m.id LIMIT 1;
