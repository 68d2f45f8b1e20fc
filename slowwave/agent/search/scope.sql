-- name: overview
SELECT count(*) AS size, to_regclass(own_table('terms', %(workspace)s))::text AS term_table
FROM (SELECT FROM memories WHERE workspace_id = %(workspace)s LIMIT %(most)s) m;

-- name: visible
-- A line that was taken back is left out at once, though only the next repair quarantines its memory.
-- So is an entry of the editor's that may have become false. What only aged is found while a note still states it.
-- A saying of the owner's is left out unless it is an entry, since the turn that has it is found.
SELECT CASE
        WHEN l.status = 'active' THEN NOT l.needs_note OR ({{current_grounding}}) <> 'retracted'
        WHEN l.reason = 'stale' THEN coalesce(l.expires_on >= %(today)s, true) AND ({{current_grounding}}) = 'live'
        ELSE false
    END
    AND (l.needs_note OR NOT EXISTS (
        SELECT FROM entries e WHERE (e.workspace_id, e.memory_id) = (l.workspace_id, l.memory_id) AND e.suspended
    ))
    AND (l.needs_note OR l.promoted OR l.pinned OR NOT EXISTS (
        SELECT FROM memories WHERE (workspace_id, id, origin) = (l.workspace_id, l.memory_id, 'said')
    ))
FROM lifecycle l
WHERE l.workspace_id = %(workspace)s AND l.memory_id = m.id;
