-- name: size
SELECT count(*) FROM (SELECT FROM memories WHERE workspace_id = %(workspace)s LIMIT %(most)s) m;

-- name: term_table
SELECT to_regclass(own_table('terms', %(workspace)s))::text;

-- name: visible
-- A line that was taken back is left out at once, though only the next repair quarantines its memory.
SELECT l.status = 'active' AND (NOT l.needs_note OR ({{current_grounding}}) <> 'retracted')
FROM lifecycle l
WHERE l.workspace_id = %(workspace)s AND l.memory_id = m.id;
