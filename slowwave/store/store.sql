-- name: advance_revision
-- A transaction has an id only if it wrote or locked a row.
UPDATE workspaces SET revision = revision + 1
WHERE id = %(workspace)s AND pg_current_xact_id_if_assigned() IS NOT NULL;

-- name: plan_for_any_values
-- A plan that reads a table whole, because it is nearly empty now, would outlive that.
SELECT set_config('plan_cache_mode', 'force_generic_plan', %(until_commit)s) AS generic,
    set_config('enable_seqscan', 'off', %(until_commit)s);

-- name: plan_as_usual
SELECT set_config('plan_cache_mode', NULL, false) AS generic, set_config('enable_seqscan', NULL, false);

-- name: revision
SELECT revision FROM workspaces WHERE id = %(workspace)s;

-- name: lock_until_commit
SELECT pg_advisory_xact_lock(%(lock)s::int, %(workspace)s::int);

-- name: share_until_commit
SELECT pg_advisory_xact_lock_shared(%(lock)s::int, %(workspace)s::int);

-- name: try_lock
SELECT pg_try_advisory_lock(%(lock)s::int, %(workspace)s::int);

-- name: try_lock_until_commit
SELECT pg_try_advisory_xact_lock(%(lock)s::int, %(workspace)s::int);

-- name: lock
SELECT pg_advisory_lock(%(lock)s::int, %(workspace)s::int);

-- name: unlock
SELECT pg_advisory_unlock(%(lock)s::int, %(workspace)s::int);

-- name: saved_value
SELECT value FROM marks WHERE workspace_id = %(workspace)s AND name = %(name)s;

-- name: save_value
INSERT INTO marks (workspace_id, name, value) VALUES (%(workspace)s, %(name)s, %(value)s)
ON CONFLICT (workspace_id, name) DO UPDATE SET value = excluded.value WHERE marks.value <> excluded.value;

-- name: delete_value
DELETE FROM marks WHERE workspace_id = %(workspace)s AND name = %(name)s;

-- name: analyze
ANALYZE (SKIP_LOCKED) {table};

-- name: estimate_size
EXPLAIN (FORMAT JSON) SELECT FROM {table} WHERE workspace_id = %(workspace)s;

-- name: has_more_than
SELECT EXISTS (SELECT FROM {table} WHERE workspace_id = %(workspace)s OFFSET %(rows)s);
