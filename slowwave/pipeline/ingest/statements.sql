-- name: expire
UPDATE notes SET stamp = '', digest = '' WHERE workspace_id = %(workspace)s;

-- name: decided
-- Texts that must not be joined into a list: those that a person decided on, and those stored by a release that joined
-- no lists (their odds are NULL), which would lose their evidence.
SELECT m.body_hash
FROM memories m JOIN lifecycle l ON (l.workspace_id, l.memory_id) = (m.workspace_id, m.id)
WHERE m.workspace_id = %(workspace)s AND m.body_hash = ANY(%(hashes)s) AND (
    l.pinned OR l.rejected OR l.reason IN ('manual', 'invalid', 'replaced', 'merged')
    OR EXISTS (
        SELECT FROM lessons w WHERE (w.workspace_id, w.memory_id) = (m.workspace_id, m.id) AND w.kind = 'approved'
    )
    OR EXISTS (
        SELECT FROM sources s
        WHERE (s.workspace_id, s.memory_id) = (m.workspace_id, m.id) AND s.state = 'live' AND s.odds IS NULL
    )
);
