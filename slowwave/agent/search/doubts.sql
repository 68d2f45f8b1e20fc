-- name: open_conflicts
SELECT p.earlier_id, p.later_id FROM pairs p
JOIN lifecycle l ON (l.workspace_id, l.memory_id) = (p.workspace_id, p.later_id)
WHERE p.workspace_id = %(workspace)s AND p.earlier_id = ANY(%(ids)s) AND p.relation = 'conflicts' AND NOT p.dismissed
    AND l.status = 'active' AND ({{current_grounding}}) <> 'retracted';

-- name: open_questions
-- Most searches need no more than this, and it is quick to plan.
WITH waiting AS (
    SELECT memory_id FROM lifecycle
    WHERE workspace_id = %(workspace)s AND memory_id = ANY((%(ids)s::text[])[:%(best)s])
        AND status = 'active' AND NOT compared
)
SELECT
    EXISTS (
        SELECT FROM pairs
        WHERE workspace_id = %(workspace)s AND earlier_id = ANY(%(ids)s) AND relation = 'conflicts' AND NOT dismissed
    ) AS has_conflicts,
    ARRAY(SELECT memory_id FROM waiting) AS not_compared,
    (
        SELECT json_object_agg(id, ARRAY[text, subject]) FROM memories
        WHERE workspace_id = %(workspace)s AND id = ANY((%(ids)s::text[])[:%(best)s]) AND EXISTS (SELECT FROM waiting)
    ) AS facts;
