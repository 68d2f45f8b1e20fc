-- name: lost
SELECT conversation AS path, array_agg(memory_id) AS ids FROM turns
WHERE workspace_id = %(workspace)s AND conversation = ANY(%(paths)s) AND source = 'note' AND memory_id <> ALL(%(ids)s)
GROUP BY conversation;

-- name: undecided
-- What the owner has decided on stays, so that the decision still holds if the note comes back.
SELECT memory_id FROM lifecycle
WHERE workspace_id = %(workspace)s AND memory_id = ANY(%(ids)s) AND NOT (promoted OR pinned OR rejected)
    AND coalesce(reason, '') NOT IN ('manual', 'invalid');

-- name: move
UPDATE turns t SET number = n.number, voice = coalesce(n.voice, CASE WHEN t.voice = 'quarantine' THEN t.voice END)
FROM jsonb_populate_recordset(NULL::turns, %(rows)s) n
WHERE t.workspace_id = %(workspace)s AND t.memory_id = n.memory_id;
