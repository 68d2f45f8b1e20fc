-- name: newest
SELECT m.id, m.text FROM memories m
JOIN lifecycle l ON (l.workspace_id, l.memory_id) = (m.workspace_id, m.id)
WHERE m.workspace_id = %(workspace)s AND coalesce(l.reason, '') NOT IN ('restated', 'replaced')
ORDER BY m.day DESC, m.line DESC, m.text COLLATE "C" LIMIT %(limit)s;

-- name: retired
-- The memories that the policy archived, as opposed to a person.
SELECT m.id, m.text, l.reason, l.since FROM lifecycle l
JOIN memories m ON (m.workspace_id, m.id) = (l.workspace_id, l.memory_id)
WHERE l.workspace_id = %(workspace)s AND l.memory_id = ANY(%(ids)s)
    AND l.status = 'archived' AND l.reason IN ('stale', 'expired', 'superseded');
