-- name: is_note
SELECT EXISTS (SELECT FROM notes WHERE workspace_id = %(workspace)s AND path = %(path)s);

-- name: cite
INSERT INTO sources (workspace_id, path, stated_id, start_line, end_line, memory_id, body, state, settled)
VALUES (%(workspace)s, %(path)s, %(id)s, %(start_line)s, %(end_line)s, %(id)s, %(body)s, 'cited', true)
ON CONFLICT DO NOTHING;
