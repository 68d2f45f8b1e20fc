-- name: newest_pending
SELECT id FROM memories
WHERE workspace_id = %(workspace)s AND embedding_model = ''
ORDER BY created_at DESC, day DESC, id
LIMIT %(count)s;

-- name: aged
SELECT memory_id FROM lifecycle WHERE workspace_id = %(workspace)s AND memory_id = ANY(%(ids)s) AND reason = 'stale';

-- name: wait_at_most
SELECT set_config('lock_timeout', %(time)s, false);

-- name: wait_as_usual
RESET lock_timeout;
