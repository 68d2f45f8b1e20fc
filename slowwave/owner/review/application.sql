-- name: groundings
SELECT l.memory_id AS id, ({{current_grounding}}) AS grounding
FROM lifecycle l WHERE l.workspace_id = %(workspace)s AND l.memory_id = ANY(%(ids)s);
