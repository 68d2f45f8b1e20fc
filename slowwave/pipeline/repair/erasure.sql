-- name: successors
-- The remaining memories that had replaced one of those being deleted.
SELECT successor.id, successor.text, m.text AS earlier_text, l.reason
FROM memories m
JOIN lifecycle l ON (l.workspace_id, l.memory_id) = (m.workspace_id, m.id)
JOIN memories successor ON (successor.workspace_id, successor.id) = (m.workspace_id, m.successor_id)
WHERE m.workspace_id = %(workspace)s AND m.id = ANY(%(ids)s) AND successor.id <> ALL(%(ids)s);

-- name: drawn_from
-- An entry that the owner has reworded is theirs and stays, but the editor's earlier wording of it goes.
WITH citing AS (
    SELECT memory_id AS id FROM citations WHERE workspace_id = %(workspace)s AND stated_ids && %(ids)s::text[]
    UNION
    SELECT unnest(%(quoting)s::text[])
)
SELECT m.id FROM memories m JOIN lifecycle l ON (l.workspace_id, l.memory_id) = (m.workspace_id, m.id)
WHERE m.workspace_id = %(workspace)s AND m.origin IN ('editor', 'said') AND m.id <> ALL(%(ids)s)
    AND (m.id IN (SELECT id FROM citing) OR (l.reason = 'replaced' AND m.successor_id IN (SELECT id FROM citing)))
ORDER BY m.id;

-- name: doubt
UPDATE entries e SET doubt = %(doubt)s, suspended = true FROM memories m
WHERE (e.workspace_id, e.memory_id) = (%(workspace)s, %(id)s) AND (m.workspace_id, m.id) = (e.workspace_id, e.memory_id)
    AND m.origin = 'editor';

-- name: reread_notes
-- Marks the notes as changed, so that the next ingest records these lines as refused.
UPDATE notes SET stamp = '', digest = ''
WHERE workspace_id = %(workspace)s
    AND path IN (SELECT path FROM sources WHERE workspace_id = %(workspace)s AND memory_id = ANY(%(ids)s));

-- name: keep_out
INSERT INTO tombstones (workspace_id, body_hash) SELECT %(workspace)s, unnest(%(ids)s::text[]) ON CONFLICT DO NOTHING;
