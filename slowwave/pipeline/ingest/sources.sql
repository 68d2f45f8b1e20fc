-- name: sources_in
SELECT path, stated_id, state, expires_on FROM sources
WHERE workspace_id = %(workspace)s AND path = ANY(%(paths)s) AND state <> 'cited';

-- name: mark_lost
-- Flags every source line in these notes as lost. Those that are found again are then reset.
WITH echoes AS (
    DELETE FROM sources WHERE workspace_id = %(workspace)s AND path = ANY(%(paths)s) AND state = 'echo'
)
UPDATE sources
SET state = CASE WHEN path = ANY(%(missing)s) THEN 'missing' ELSE 'removed' END, settled = false
WHERE workspace_id = %(workspace)s AND path = ANY(%(paths)s)
    AND (state = 'live' OR (state = 'missing' AND path <> ALL(%(missing)s)));

-- name: put_sources
INSERT INTO sources (
    workspace_id, path, stated_id, start_line, end_line, memory_id, body, expires_on, state, settled,
    odds, grounds, headings, voice
)
SELECT %(workspace)s, path, stated_id, start_line, end_line, memory_id, body, expires_on, state, settled,
    odds, grounds, headings, voice
FROM jsonb_populate_recordset(NULL::sources, %(rows)s)
ON CONFLICT (workspace_id, path, stated_id, start_line) DO UPDATE SET
    end_line = excluded.end_line, memory_id = excluded.memory_id, body = excluded.body,
    expires_on = excluded.expires_on, state = excluded.state, settled = excluded.settled,
    odds = excluded.odds, grounds = excluded.grounds, headings = excluded.headings, voice = excluded.voice;

-- name: drop_outlived
-- Deletes the record of a lost line once its note states the memory again or, after repair, once any note does.
DELETE FROM sources lost
WHERE lost.workspace_id = %(workspace)s AND lost.memory_id = ANY(%(ids)s) AND lost.state IN ('missing', 'removed')
    AND EXISTS (
        SELECT FROM sources s
        WHERE s.workspace_id = lost.workspace_id AND s.memory_id = lost.memory_id AND s.state = 'live'
            AND (lost.settled OR s.path = lost.path)
    );

-- name: clear_refusals
DELETE FROM refusals WHERE workspace_id = %(workspace)s AND path = ANY(%(paths)s);

-- name: add_sightings
-- The note's date is the event's id, so a memory gets one sighting for each day.
INSERT INTO evidence (workspace_id, stated_id, kind, event_id, memory_id, at, day, share, score)
SELECT %(workspace)s, stated_id, 'sighting', to_char(day, 'YYYY-MM-DD'), memory_id, %(now)s, day, 1, 1
FROM jsonb_populate_recordset(NULL::evidence, %(rows)s)
ON CONFLICT DO NOTHING
RETURNING memory_id;
