-- name: saying
-- The memory that a line of the block is, if any.
SELECT m.id
FROM memories m
JOIN lifecycle l ON (l.workspace_id, l.memory_id) = (m.workspace_id, m.id)
WHERE m.workspace_id = %(workspace)s AND (m.text = %(text)s OR m.body_hash = %(body_hash)s)
    AND coalesce(l.reason, '') <> ALL(%(protected)s::text[])
ORDER BY l.status = 'archived', m.text <> %(text)s, m.id LIMIT 1;

-- name: waits_for_owner
-- Whether the memory came from outside, or is an entry that the editor's second reading left to the owner.
SELECT ({{voice}}) IS NOT NULL OR EXISTS (
    SELECT FROM entries e WHERE (e.workspace_id, e.memory_id) = (m.workspace_id, m.id) AND e.held IS NOT NULL
)
FROM memories m WHERE m.workspace_id = %(workspace)s AND m.id = %(id)s;
