-- name: net_changes
-- The last move of each memory into or out of the file. Moves alternate, so an even number of them cancel out.
-- `successors` follows the chain of memories that took its place, which an imported store could close into a loop.
WITH moves AS (
    SELECT DISTINCT ON (memory_id) memory_id, action, reason, run_id, count(*) OVER (PARTITION BY memory_id) AS count
    FROM decisions
    WHERE workspace_id = %(workspace)s AND run_id = ANY(%(runs)s) AND action IN ('promoted', 'demoted')
    ORDER BY memory_id, revision DESC
)
SELECT m.id, moves.reason, moves.run_id, moves.action = 'promoted' AS came_in,
    l.promoted = (moves.action = 'promoted') AS stands,
    ARRAY(
        WITH RECURSIVE chain (id) AS (
            SELECT m.successor_id
            UNION
            SELECT next.successor_id FROM chain JOIN memories next ON (next.workspace_id, next.id) = (m.workspace_id, chain.id)
        )
        SELECT id FROM chain WHERE id IS NOT NULL
    ) AS successors
FROM moves
JOIN memories m ON (m.workspace_id, m.id) = (%(workspace)s, moves.memory_id)
JOIN lifecycle l ON (l.workspace_id, l.memory_id) = (m.workspace_id, m.id)
LEFT JOIN entries e ON (e.workspace_id, e.memory_id) = (m.workspace_id, m.id)
WHERE mod(moves.count, 2) = 1
ORDER BY e.importance DESC NULLS LAST, l.merit DESC, m.day, m.line, m.id;
