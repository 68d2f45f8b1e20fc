-- name: last_success
-- Returns when the latest completed dream began or, if there is none, when the workspace became known.
SELECT coalesce((
    SELECT started_at FROM runs
    WHERE workspace_id = %(workspace)s AND verb = 'dream' AND status = 'completed' ORDER BY number DESC LIMIT 1
), created_at) FROM workspaces WHERE id = %(workspace)s;

-- name: last_dream
SELECT id, error, {{run_status}} AS status
FROM runs r WHERE workspace_id = %(workspace)s AND verb = 'dream' ORDER BY number DESC LIMIT 1;

-- name: latest_evidence
SELECT max(day) FILTER (WHERE kind = 'recall') AS recall, max(day) FILTER (WHERE kind = 'sighting') AS sighting
FROM evidence WHERE workspace_id = %(workspace)s;

-- name: latest_nights
-- Returns the latest local days with a completed dream, since the last run that promoted anything.
SELECT min(started_at) AS started_at FROM runs
WHERE workspace_id = %(workspace)s AND verb = 'dream' AND status = 'completed' AND number > (
    SELECT coalesce(max(number), 0) FROM runs WHERE workspace_id = %(workspace)s AND (counts ->> 'promoted')::int > 0
)
GROUP BY (started_at AT TIME ZONE %(zone)s)::date ORDER BY 1 DESC LIMIT %(nights)s;

-- name: held_back
-- Returns the rule that held back the most candidates. If the block has entries, only new memories count:
-- a quiet workspace whose best facts are already promoted is healthy.
SELECT v.verdict ->> 'rule' AS rule, count(*)
FROM verdicts v JOIN memories m ON (m.workspace_id, m.id) = (v.workspace_id, v.memory_id)
WHERE v.workspace_id = %(workspace)s
    AND v.verdict ->> 'rule' NOT IN (
        'placeholder', 'durability', 'lesson', 'freed_room', 'excluded', 'rejected', 'expired', 'lapsed', 'corrected',
        'note_outdated', 'state_aged', 'unused', 'said', 'passing', 'left_to_editor'
    )
    AND (m.created_at >= %(since)s OR NOT EXISTS (SELECT FROM lifecycle WHERE workspace_id = %(workspace)s AND promoted))
GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 1;

-- name: notes_with_sources
SELECT DISTINCT path FROM sources WHERE workspace_id = %(workspace)s AND state = 'live';

-- name: note_stamps
SELECT path, stamp FROM notes WHERE workspace_id = %(workspace)s;
