-- name: add_sightings
-- The conversation's path is the event's id, so a saying gets one sighting for each conversation.
INSERT INTO evidence (workspace_id, stated_id, kind, event_id, memory_id, at, day, share, score)
SELECT %(workspace)s, n.stated_id, 'sighting', n.event_id,
    CASE WHEN l.reason = 'restated' THEN coalesce(m.successor_id, m.id) ELSE m.id END, %(now)s, n.day, 1, 1
FROM jsonb_populate_recordset(NULL::evidence, %(rows)s) n
JOIN memories m ON (m.workspace_id, m.id) = (%(workspace)s, n.stated_id)
JOIN lifecycle l ON (l.workspace_id, l.memory_id) = (m.workspace_id, m.id)
ON CONFLICT DO NOTHING
RETURNING memory_id;

-- name: repeated
SELECT m.id, length(m.text) FROM memories m JOIN lifecycle l ON (l.workspace_id, l.memory_id) = (m.workspace_id, m.id)
WHERE m.workspace_id = %(workspace)s AND m.id = ANY(%(ids)s) AND NOT {{is_ranked}} AND ({{times_said}}) >= %(needed)s;

-- name: drop
WITH uncited AS (
    DELETE FROM citations c USING memories m
    WHERE c.workspace_id = %(workspace)s AND c.path = %(path)s AND c.key = ANY(%(passages)s)
        AND (m.workspace_id, m.id, m.origin) = (c.workspace_id, c.memory_id, 'said')
    RETURNING c.memory_id
),
places_left AS (
    SELECT memory_id, path FROM citations
    WHERE workspace_id = %(workspace)s AND memory_id IN (SELECT memory_id FROM uncited)
        AND NOT (path = %(path)s AND key = ANY(%(passages)s))
),
unsighted AS (
    DELETE FROM evidence
    WHERE workspace_id = %(workspace)s AND stated_id IN (SELECT memory_id FROM uncited) AND kind = 'sighting'
        AND event_id = %(path)s AND (stated_id, event_id) NOT IN (SELECT memory_id, path FROM places_left)
)
SELECT memory_id FROM uncited EXCEPT SELECT memory_id FROM places_left;
