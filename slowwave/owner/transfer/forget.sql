-- name: family
-- Finds the memories that say the same: equal bodies, restatements, an entry's parts, and their earlier versions and inputs.
-- A later version, or a correction, says something else and stays.
WITH RECURSIVE family (id) AS (
    SELECT unnest(%(ids)s::text[]) COLLATE "C"
    UNION
    SELECT kin.id
    FROM family f
    JOIN memories m ON (m.workspace_id, m.id) = (%(workspace)s, f.id)
    CROSS JOIN LATERAL (
        SELECT id FROM memories WHERE workspace_id = m.workspace_id AND body_hash = m.body_hash
        UNION ALL
        SELECT m.successor_id FROM lifecycle
        WHERE workspace_id = m.workspace_id AND memory_id = m.id AND reason = 'restated' AND m.successor_id IS NOT NULL
        UNION ALL
        SELECT earlier.id FROM memories earlier
        JOIN lifecycle l ON (l.workspace_id, l.memory_id) = (earlier.workspace_id, earlier.id)
        WHERE earlier.workspace_id = m.workspace_id AND earlier.successor_id = m.id
            AND l.reason IN ('replaced', 'restated', 'merged')
        UNION ALL
        SELECT part.memory_id FROM edits own JOIN edits part USING (workspace_id, number)
        WHERE (own.workspace_id, own.memory_id, own.action, own.state) = (m.workspace_id, m.id, 'keep', 'applied')
    ) kin
)
SELECT id FROM family ORDER BY id <> (%(ids)s::text[])[1], id;

-- name: wordings
-- A source that a write only cited is left out, as it is another memory's wording.
SELECT text FROM memories WHERE workspace_id = %(workspace)s AND id = ANY(%(ids)s)
UNION
SELECT body FROM sources WHERE workspace_id = %(workspace)s AND memory_id = ANY(%(ids)s) AND state <> 'cited';

-- name: add_tombstones
INSERT INTO tombstones (workspace_id, body_hash)
SELECT workspace_id, body_hash FROM memories WHERE workspace_id = %(workspace)s AND id = ANY(%(ids)s)
UNION
SELECT %(workspace)s, unnest(%(hashes)s::text[])
ON CONFLICT DO NOTHING;
