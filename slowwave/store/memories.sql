-- name: by_body
-- An entry of the editor's, or something said, is never the memory of a note's line or of a write with the same words.
SELECT m.id, m.body_hash, m.subject, l.reason, m.successor_id,
    EXISTS (
        SELECT FROM sources s WHERE s.workspace_id = m.workspace_id AND s.memory_id = m.id AND s.state = 'live'
    ) AS has_source
FROM memories m
JOIN lifecycle l ON (l.workspace_id, l.memory_id) = (m.workspace_id, m.id)
WHERE m.workspace_id = %(workspace)s AND m.body_hash = ANY(%(hashes)s)
    AND m.origin NOT IN ('editor', 'turn', 'said')
ORDER BY l.status = 'archived', m.created_at, m.subject;

-- name: forgotten
SELECT body_hash FROM tombstones WHERE workspace_id = %(workspace)s AND body_hash = ANY(%(hashes)s);

-- name: any_forgotten
SELECT EXISTS (SELECT FROM tombstones WHERE workspace_id = %(workspace)s);

-- name: taken
SELECT id FROM memories WHERE workspace_id = %(workspace)s AND id = ANY(%(ids)s);

-- name: any_with_prefix
SELECT id FROM memories
WHERE workspace_id = %(workspace)s AND id >= %(prefix)s AND id < %(prefix)s || chr(1114111) ORDER BY id LIMIT 1;

-- name: last_position
SELECT coalesce(max((SELECT max(position) FROM memory_terms WHERE workspace_id = %(workspace)s AND thread = day)), 0)
FROM unnest(%(days)s::text[]) day;

-- name: texts
SELECT id, text FROM memories WHERE workspace_id = %(workspace)s AND id = ANY(%(ids)s);

-- name: full_texts
SELECT id, {{full_text}} AS text FROM memories m WHERE workspace_id = %(workspace)s AND id = ANY(%(ids)s);

-- name: body_hash
SELECT body_hash FROM memories WHERE workspace_id = %(workspace)s AND id = %(id)s;

-- name: copy_as_version
INSERT INTO memories (
    workspace_id, id, text, subject, body_hash, template_hash, cues, confidence, origin, day, line,
    successor_id, embedding, embedding_model, english_embedding, created_at
)
SELECT workspace_id, %(version)s, text, subject, body_hash, template_hash, cues, confidence, origin, day, line,
    id, embedding, embedding_model, english_embedding, %(now)s
FROM memories WHERE workspace_id = %(workspace)s AND id = %(id)s;

-- name: move_sources
UPDATE sources SET memory_id = %(version)s, stated_id = %(version)s
WHERE workspace_id = %(workspace)s AND memory_id = %(id)s AND stated_id = %(id)s;

-- name: set_body
UPDATE memories SET body_hash = %(body_hash)s, template_hash = %(template_hash)s, origin = %(origin)s, cues = '{}'
WHERE workspace_id = %(workspace)s AND id = %(id)s;

-- name: set_text
-- Keys of the old text may stay in `pair_keys`, since they only propose pairs to compare.
WITH outdated AS (
    DELETE FROM pairs
    WHERE workspace_id = %(workspace)s AND (earlier_id = %(id)s OR later_id = %(id)s) AND relation = 'conflicts'
)
UPDATE memories SET text = %(text)s, subject = %(subject)s, embedding = NULL, embedding_model = '', english_embedding = NULL
WHERE workspace_id = %(workspace)s AND id = %(id)s;

-- name: set_confidence
UPDATE memories SET confidence = %(confidence)s WHERE workspace_id = %(workspace)s AND id = %(id)s;

-- name: set_day
UPDATE memories SET day = %(day)s WHERE workspace_id = %(workspace)s AND id = %(id)s;

-- name: advance_day
UPDATE memories SET day = %(day)s WHERE workspace_id = %(workspace)s AND id = %(id)s AND day < %(day)s;

-- name: set_successor
UPDATE memories SET successor_id = %(successor)s WHERE workspace_id = %(workspace)s AND id = ANY(%(ids)s);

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
    spoken AS (DELETE FROM turns WHERE workspace_id = %(workspace)s AND memory_id = ANY(%(ids)s)),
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
