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
-- So is a passage such as "yes, please", which other texts hold by chance. What was said counts without its speaker too.
WITH worded AS (
    SELECT text, origin, substr(text, length(subject) + CASE subject WHEN '' THEN 1 ELSE 3 END) AS said
    FROM memories WHERE workspace_id = %(workspace)s AND id = ANY(%(ids)s)
),
telling AS (SELECT * FROM worded WHERE origin <> 'turn' OR octet_length(said) > 15 OR said ~ '[0-9]')
SELECT text FROM telling
UNION
SELECT said FROM telling WHERE origin IN ('turn', 'said') AND said <> ''
UNION
SELECT body FROM sources WHERE workspace_id = %(workspace)s AND memory_id = ANY(%(ids)s) AND state <> 'cited';

-- name: add_tombstones
INSERT INTO tombstones (workspace_id, body_hash)
SELECT workspace_id, body_hash FROM memories WHERE workspace_id = %(workspace)s AND id = ANY(%(ids)s)
UNION
SELECT %(workspace)s, unnest(%(hashes)s::text[])
ON CONFLICT DO NOTHING;

-- name: sayings_in
SELECT c.memory_id FROM citations c JOIN memories m ON (m.workspace_id, m.id) = (c.workspace_id, c.memory_id)
WHERE c.workspace_id = %(workspace)s AND c.key = ANY(%(ids)s) AND m.origin = 'said';

-- name: has_conversation
SELECT EXISTS (SELECT FROM turns WHERE workspace_id = %(workspace)s AND conversation = %(conversation)s)
    OR EXISTS (SELECT FROM citations WHERE workspace_id = %(workspace)s AND path = ANY(%(paths)s) AND speaker IS NOT NULL);

-- name: drawn_from_conversation
-- An entry stays if the conversation only repeated it, and a saying if it was also said elsewhere. An entry that the
-- owner has reworded is theirs and stays, but its earlier wording goes.
WITH citing AS (
    SELECT memory_id AS id, bool_and(here) AS only_here, bool_or(here AND role <> 'repeated') AS drew_on_it
    FROM (
        SELECT memory_id, role, path = ANY(%(paths)s) AND speaker IS NOT NULL AS here
        FROM citations WHERE workspace_id = %(workspace)s
    ) c
    GROUP BY memory_id HAVING bool_or(here)
),
own AS (
    SELECT id FROM citing WHERE only_here OR drew_on_it
    UNION
    SELECT t.memory_id FROM turns t
    WHERE t.workspace_id = %(workspace)s AND t.conversation = %(conversation)s
        AND EXISTS (SELECT FROM decisions d WHERE (d.workspace_id, d.memory_id) = (t.workspace_id, t.memory_id))
)
SELECT m.id FROM memories m JOIN lifecycle l ON (l.workspace_id, l.memory_id) = (m.workspace_id, m.id)
WHERE m.workspace_id = %(workspace)s AND m.origin IN ('editor', 'said', 'turn')
    AND (m.id IN (SELECT id FROM own) OR (l.reason = 'replaced' AND m.successor_id IN (SELECT id FROM own)))
ORDER BY m.id;

-- name: uncite_conversation
-- Takes the conversation out of the citations and the sightings of the memories that stay.
WITH unsighted AS (
    DELETE FROM evidence WHERE workspace_id = %(workspace)s AND kind = 'sighting' AND event_id = ANY(%(paths)s)
)
DELETE FROM citations
WHERE workspace_id = %(workspace)s AND path = ANY(%(paths)s) AND speaker IS NOT NULL AND memory_id <> ALL(%(drawn)s);
