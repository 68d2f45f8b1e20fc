-- name: due
-- What an entry cites, or the owner has rejected, is left to the sweep, which archives it like any memory.
SELECT l.memory_id FROM lifecycle l JOIN memories m ON (m.workspace_id, m.id) = (l.workspace_id, l.memory_id)
WHERE l.workspace_id = %(workspace)s AND l.due_at <= %(now)s AND l.set_aside IS NULL
    AND (%(among)s::text[] IS NULL OR l.memory_id = ANY(%(among)s))
    AND m.origin IN ('turn', 'said') AND NOT (l.rejected OR l.promoted)
    AND l.memory_id NOT IN (
        SELECT c.key FROM citations c JOIN lifecycle citing USING (workspace_id, memory_id)
        WHERE c.workspace_id = %(workspace)s AND citing.status = 'active' AND (citing.promoted OR EXISTS (
            SELECT FROM entries e WHERE (e.workspace_id, e.memory_id) = (c.workspace_id, c.memory_id)
        ))
    )
ORDER BY l.due_at, l.memory_id;

-- name: earlier_sayings
-- The sayings that one of these repeated or corrected. They were archived, so they would never fall due.
SELECT id FROM memories WHERE workspace_id = %(workspace)s AND successor_id = ANY(%(ids)s) AND origin = 'said';
