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
WHERE m.workspace_id = %(workspace)s AND m.origin = 'editor' AND m.id <> ALL(%(ids)s)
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

-- name: delete
-- One statement, so that foreign keys are checked once all of it is gone.
WITH
    states AS (DELETE FROM lifecycle WHERE workspace_id = %(workspace)s AND memory_id = ANY(%(ids)s)),
    places AS (DELETE FROM sources WHERE workspace_id = %(workspace)s AND memory_id = ANY(%(ids)s)),
    stated AS (DELETE FROM occurrences WHERE workspace_id = %(workspace)s AND memory_id = ANY(%(ids)s)),
    events AS (DELETE FROM evidence WHERE workspace_id = %(workspace)s AND memory_id = ANY(%(ids)s)),
    deliveries AS (DELETE FROM receipts WHERE workspace_id = %(workspace)s AND memory_id = ANY(%(ids)s)),
    words AS (DELETE FROM pair_keys WHERE workspace_id = %(workspace)s AND memory_id = ANY(%(ids)s)),
    history AS (DELETE FROM decisions WHERE workspace_id = %(workspace)s AND memory_id = ANY(%(ids)s)),
    taught AS (DELETE FROM lessons WHERE workspace_id = %(workspace)s AND memory_id = ANY(%(ids)s)),
    written AS (DELETE FROM entries WHERE workspace_id = %(workspace)s AND memory_id = ANY(%(ids)s)),
    cited AS (DELETE FROM citations WHERE workspace_id = %(workspace)s AND memory_id = ANY(%(ids)s)),
    relations AS (
        DELETE FROM pairs WHERE workspace_id = %(workspace)s AND (earlier_id = ANY(%(ids)s) OR later_id = ANY(%(ids)s))
    ),
    passed_over AS (
        DELETE FROM verdicts
        WHERE workspace_id = %(workspace)s AND (memory_id = ANY(%(ids)s) OR verdict -> 'beaten_by' ?| %(ids)s::text[])
    ),
    superseded AS (
        UPDATE memories SET successor_id = NULL
        WHERE workspace_id = %(workspace)s AND successor_id = ANY(%(ids)s) AND id <> ALL(%(ids)s)
    )
DELETE FROM memories WHERE workspace_id = %(workspace)s AND id = ANY(%(ids)s);
