-- name: rejected
SELECT m.id, m.origin FROM lifecycle l JOIN memories m ON (m.workspace_id, m.id) = (l.workspace_id, l.memory_id)
WHERE l.workspace_id = %(workspace)s AND (l.rejected OR l.reason = 'manual');

-- name: cited
-- The statements that these entries cite. One is shared if another entry that still stands cites it too. A
-- forgotten entry has none, since `forget` names the statements that go with it.
SELECT c.memory_id AS id, m.text, EXISTS (
    SELECT FROM citations other JOIN lifecycle l USING (workspace_id, memory_id)
    WHERE (other.workspace_id, other.path, other.key) = (c.workspace_id, c.path, c.key)
        AND other.memory_id <> c.memory_id AND l.status = 'active' AND NOT l.rejected
) AS is_shared
FROM citations c JOIN memories m ON m.workspace_id = c.workspace_id AND m.id = ANY(c.stated_ids)
WHERE c.workspace_id = %(workspace)s AND c.memory_id = ANY(%(ids)s) AND NOT EXISTS (
    SELECT FROM memories entry JOIN tombstones USING (workspace_id, body_hash)
    WHERE (entry.workspace_id, entry.id) = (c.workspace_id, c.memory_id)
);
