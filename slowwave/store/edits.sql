-- name: exist
SELECT EXISTS (SELECT FROM edits WHERE workspace_id = %(workspace)s);

-- name: last_number
SELECT coalesce(max(number), 0) FROM edits WHERE workspace_id = %(workspace)s;

-- name: add
INSERT INTO edits (workspace_id, memory_id, number, action, other_id, wording, reason, body_hash, state, run_id, at)
SELECT m.workspace_id, m.id, e.number, e.action, e.other_id, e.wording, '', m.body_hash, e.state, %(run)s, %(now)s
FROM jsonb_populate_recordset(NULL::edits, %(rows)s) e
JOIN memories m ON (m.workspace_id, m.id) = (%(workspace)s, e.memory_id);

-- name: wordings
SELECT DISTINCT ON (memory_id) memory_id, wording FROM edits
WHERE workspace_id = %(workspace)s AND memory_id = ANY(%(ids)s) AND wording IS NOT NULL AND state <> 'undone'
ORDER BY memory_id, number DESC;

-- name: pending
-- A verdict is left out if its memory's text has changed, or a later verdict has overtaken it.
SELECT e.memory_id, e.number, e.other_id
FROM edits e JOIN memories m ON (m.workspace_id, m.id, m.body_hash) = (e.workspace_id, e.memory_id, e.body_hash)
WHERE e.workspace_id = %(workspace)s AND e.state = 'pending' AND e.action <> 'merge' AND NOT EXISTS (
    SELECT FROM edits later
    WHERE (later.workspace_id, later.memory_id) = (e.workspace_id, e.memory_id) AND later.number > e.number
)
ORDER BY e.number;

-- name: apply
UPDATE edits SET state = 'applied', run_id = %(run)s
WHERE workspace_id = %(workspace)s AND number = %(number)s AND (memory_id = %(id)s OR action = 'merge');

-- name: overrule
UPDATE edits SET state = 'undone', run_id = %(run)s
WHERE workspace_id = %(workspace)s AND number IN (
    SELECT max(number) FROM edits WHERE workspace_id = %(workspace)s AND memory_id = ANY(%(ids)s)
    GROUP BY memory_id HAVING (array_agg(state = 'pending' OR action IN ('drop', 'merge') ORDER BY number DESC))[1]
);

-- name: reverse
UPDATE edits SET run_id = %(run)s, state = CASE
    WHEN state <> 'undone' THEN 'undone'
    WHEN %(was_review)s AND number IN (
        SELECT number FROM edits WHERE workspace_id = %(workspace)s AND (action = 'supersede' OR wording IS NOT NULL)
    ) THEN 'pending'
    ELSE 'applied'
END
WHERE workspace_id = %(workspace)s AND run_id = %(earlier)s AND action <> 'pass';

-- name: drawn_from
SELECT DISTINCT wording FROM edits WHERE workspace_id = %(workspace)s AND wording IS NOT NULL
    AND number IN (SELECT number FROM edits WHERE workspace_id = %(workspace)s AND memory_id = ANY(%(ids)s));

-- name: erase
DELETE FROM edits WHERE workspace_id = %(workspace)s
    AND number IN (SELECT number FROM edits WHERE workspace_id = %(workspace)s AND memory_id = ANY(%(ids)s));
