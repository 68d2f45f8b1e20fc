-- name: faulty
SELECT l.memory_id FROM lifecycle l
WHERE l.workspace_id = %(workspace)s AND l.set_aside IS NULL AND ({{fault}}) IS NOT NULL;

-- name: placeholder_suspects
-- Narrows the field only; the predicate itself is Python's. Every placeholder starts with a marker or is empty.
SELECT m.id, m.text
FROM memories m
JOIN lifecycle l ON (l.workspace_id, l.memory_id) = (m.workspace_id, m.id)
WHERE m.workspace_id = %(workspace)s AND left(m.text, 1) !~ '[[:alpha:]]' AND l.status <> 'archived'
    AND l.set_aside IS NULL;

-- name: unsettled
SELECT DISTINCT memory_id FROM sources
WHERE workspace_id = %(workspace)s AND NOT settled AND memory_id > %(after)s
ORDER BY memory_id LIMIT %(size)s;

-- name: take_moved_lines
-- A copy that appeared as the last source vanished is no echo: the line moved.
WITH moved AS (
    UPDATE sources echo SET state = 'live', settled = true
    WHERE echo.workspace_id = %(workspace)s AND echo.memory_id = ANY(%(ids)s) AND echo.state = 'echo'
        AND (
            SELECT bool_or(s.state IN ('missing', 'removed') AND NOT s.settled) AND NOT bool_or(s.state = 'live')
            FROM sources s WHERE s.workspace_id = echo.workspace_id AND s.memory_id = echo.memory_id
        )
    RETURNING path, start_line
)
DELETE FROM refusals r USING moved
WHERE r.workspace_id = %(workspace)s AND (r.path, r.start_line, r.reason) = (moved.path, moved.start_line, 'echo');

-- name: drop_spare_sources
-- Echoes, and the losses of memories that still stand elsewhere.
DELETE FROM sources spare
WHERE spare.workspace_id = %(workspace)s AND spare.memory_id = ANY(%(ids)s) AND NOT spare.settled
    AND (
        spare.state = 'echo' OR EXISTS (
            SELECT FROM sources s
            WHERE s.workspace_id = spare.workspace_id AND s.memory_id = spare.memory_id AND s.state = 'live'
        )
    );

-- name: settle
UPDATE sources SET settled = true
WHERE workspace_id = %(workspace)s AND memory_id = ANY(%(ids)s) AND NOT settled
RETURNING memory_id;

-- name: superseded_by_retracted
-- Back along each chain of corrections, to the latest fact that a note still holds.
WITH RECURSIVE chain (id, stands) AS (
    SELECT memory_id, false FROM lifecycle
    WHERE workspace_id = %(workspace)s AND memory_id = ANY(%(ids)s) AND reason = 'retracted'
    UNION
    SELECT l.memory_id, ({{current_grounding}}) = 'live'
    FROM chain
    JOIN memories m ON m.workspace_id = %(workspace)s AND m.successor_id = chain.id
    JOIN lifecycle l ON (l.workspace_id, l.memory_id) = (m.workspace_id, m.id)
    WHERE NOT chain.stands AND l.reason = 'superseded'
)
SELECT id FROM chain WHERE stands;
