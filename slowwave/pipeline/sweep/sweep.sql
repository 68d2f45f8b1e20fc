-- Ids travel as lines of one string, which is several times cheaper for the driver than an array.

-- name: next_page
-- The ids of the next page, and the due time of its last. Only the index is read, and nothing is locked.
SELECT string_agg(memory_id, E'\n' ORDER BY due_at, memory_id) AS ids, max(due_at) AS due_at
FROM (
    SELECT due_at, memory_id FROM lifecycle
    WHERE workspace_id = %(workspace)s AND due_at <= %(now)s AND set_aside IS NULL
        AND (due_at, memory_id) > (%(after_due)s, %(after_id)s)
        AND (due_at, memory_id) <= (%(last_due)s, %(last_id)s)
    ORDER BY due_at, memory_id LIMIT %(size)s
) page
HAVING count(*) > 0;

-- name: archive
-- Locks the rows and checks them again, so any change that committed first wins. The update finds rows by `ctid`, so it
-- misses one that changed while it waited for the lock, and reports that in `missed_some`.
WITH locked AS (
    SELECT l.ctid, l.memory_id, l.status, l.reason, l.promoted, l.due_at <= %(now)s AND l.set_aside IS NULL AS due,
        {{fault}} AS fault
    FROM lifecycle l
    WHERE l.workspace_id = %(workspace)s AND l.memory_id = ANY(string_to_array(%(ids)s, E'\n'))
    ORDER BY l.memory_id FOR NO KEY UPDATE
),
archived AS (
    UPDATE lifecycle l
    SET status = 'archived', reason = l.due_reason, promoted = false, since = %(now)s,
        due_at = NULL, due_reason = NULL, revision = l.revision + 1
    FROM locked was
    WHERE l.ctid = was.ctid AND was.due AND was.fault IS NULL
    RETURNING l.memory_id, l.revision, l.reason, was.promoted,
        jsonb_build_object('status', was.status, 'reason', was.reason, 'promoted', was.promoted) AS before
),
recorded AS (
    INSERT INTO decisions (workspace_id, memory_id, revision, action, reason, run_id, at, before)
    SELECT %(workspace)s, memory_id, revision, 'archived', reason, %(run)s, %(now)s, before FROM archived
    UNION ALL
    SELECT %(workspace)s, memory_id, revision, 'demoted', reason, %(run)s, %(now)s, before FROM archived WHERE promoted
)
SELECT count(*) AS archived, count(*) FILTER (WHERE promoted) AS demoted,
    count(*) < (SELECT count(*) FROM locked WHERE due AND fault IS NULL) AS missed_some,
    ARRAY(SELECT memory_id FROM locked WHERE fault IS NOT NULL) AS faulty
FROM archived;
