-- name: faulty
SELECT l.memory_id FROM lifecycle l
WHERE l.workspace_id = %(workspace)s AND l.set_aside IS NULL AND ({{fault}}) IS NOT NULL;

-- name: placeholder_suspects
-- A cheap first filter, since no placeholder starts with a letter. Python makes the real test.
SELECT m.id, m.text
FROM memories m
JOIN lifecycle l ON (l.workspace_id, l.memory_id) = (m.workspace_id, m.id)
WHERE m.workspace_id = %(workspace)s AND left(m.text, 1) !~ '[[:alpha:]]' AND l.status <> 'archived'
    AND l.set_aside IS NULL AND m.origin <> 'turn';

-- name: unsettled
SELECT DISTINCT memory_id FROM sources
WHERE workspace_id = %(workspace)s AND NOT settled AND memory_id > %(after)s
ORDER BY memory_id LIMIT %(size)s;

-- name: take_moved_lines
-- A copy of a MEMORY.md line that appeared just as the memory's last source vanished is that line, moved.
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
-- Deletes copies of MEMORY.md lines, and the lost lines of memories that a note still states elsewhere.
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
-- Follows each retracted memory back along its chain of corrections, to the latest one that a note still states.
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
