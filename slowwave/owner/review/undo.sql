-- name: run
SELECT verb, started_at FROM runs WHERE workspace_id = %(workspace)s AND id = %(run)s;

-- name: touched
SELECT DISTINCT memory_id FROM decisions
WHERE workspace_id = %(workspace)s AND run_id = %(run)s AND memory_id > %(after)s AND before IS NOT NULL
ORDER BY memory_id LIMIT %(size)s;

-- name: decisions
-- The run's own, those taken outside any run, and the owner's rejections in a review.
SELECT memory_id, revision, action, reason, before, coalesce(run_id = %(run)s, false) AS own
FROM decisions
WHERE workspace_id = %(workspace)s AND memory_id = ANY(%(ids)s) AND (
    run_id = %(run)s OR run_id IS NULL
    OR action = 'rejected' AND run_id IN (SELECT id FROM runs WHERE workspace_id = %(workspace)s AND verb = 'review')
)
ORDER BY memory_id, revision;

-- name: last_successor
-- The reason of a merge or a correction ends in the other memory's id.
SELECT substring(reason FROM '\S+$') FROM decisions
WHERE workspace_id = %(workspace)s AND memory_id = %(id)s AND action = 'archived' AND starts_with(reason, %(reason)s)
    AND reason ~ ': (as|by) \S+$'
ORDER BY revision DESC LIMIT 1;

-- name: decided_anything
SELECT EXISTS (SELECT FROM decisions WHERE workspace_id = %(workspace)s AND run_id = %(run)s);

-- name: changed_the_block
SELECT EXISTS (
    SELECT FROM decisions WHERE workspace_id = %(workspace)s AND run_id = %(run)s AND action IN ('promoted', 'demoted')
);
