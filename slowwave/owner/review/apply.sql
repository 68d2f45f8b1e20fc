-- name: groundings
-- Says whether a note still holds each memory, as of the latest reading of the notes.
SELECT l.memory_id AS id, ({{current_grounding}}) AS grounding
FROM lifecycle l WHERE l.workspace_id = %(workspace)s AND l.memory_id = ANY(%(ids)s);
