-- name: net_changes
-- The last move of each memory into or out of the file. Moves alternate, so an even number of them cancel out.
-- `successors` follows the chain of memories that took its place, which an imported store could close into a loop.
-- Given `seen`, a move counts only if the owner has neither seen it nor decided on the memory, or a successor, since.
WITH by_owner AS NOT MATERIALIZED (
    SELECT d.memory_id, d.revision, d.at FROM decisions d
    WHERE d.workspace_id = %(workspace)s AND %(seen)s::jsonb IS NOT NULL AND NOT EXISTS (
        SELECT FROM runs WHERE (workspace_id, id) = (d.workspace_id, d.run_id) AND verb = ANY(%(upkeep)s)
    )
),
moves AS (
    SELECT DISTINCT ON (memory_id) memory_id, action, reason, run_id, at, count(*) OVER (PARTITION BY memory_id) AS count
    FROM decisions d
    WHERE workspace_id = %(workspace)s AND run_id = ANY(%(runs)s) AND action IN ('promoted', 'demoted')
        AND revision > coalesce((%(seen)s::jsonb ->> memory_id)::int, 0)
        AND NOT EXISTS (SELECT FROM by_owner o WHERE o.memory_id = d.memory_id AND o.revision > d.revision)
    ORDER BY memory_id, revision DESC
)
SELECT m.id, moves.reason, moves.run_id, moves.action = 'promoted' AS came_in,
    l.promoted = (moves.action = 'promoted') AS stands, later.successors
FROM moves
JOIN memories m ON (m.workspace_id, m.id) = (%(workspace)s, moves.memory_id)
JOIN lifecycle l ON (l.workspace_id, l.memory_id) = (m.workspace_id, m.id)
LEFT JOIN entries e ON (e.workspace_id, e.memory_id) = (m.workspace_id, m.id)
CROSS JOIN LATERAL (
    WITH RECURSIVE chain (id) AS (
        -- An undo clears the successor, but the history still names it.
        SELECT coalesce(m.successor_id, substring(moves.reason FROM '^(?:superseded: by|restated: as) (\S+)$'))
        UNION
        SELECT next.successor_id FROM chain JOIN memories next ON (next.workspace_id, next.id) = (m.workspace_id, chain.id)
    )
    SELECT ARRAY(SELECT id FROM chain WHERE id IS NOT NULL)
) later (successors)
WHERE mod(moves.count, 2) = 1
    AND NOT EXISTS (SELECT FROM by_owner o WHERE o.memory_id = ANY(later.successors) AND o.at >= moves.at)
ORDER BY e.importance DESC NULLS LAST, l.merit DESC, m.day, m.line, m.id;
