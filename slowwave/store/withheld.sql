-- name: hidden
SELECT substr(name, length(%(prefix)s) + 1) AS id, value FROM marks
WHERE workspace_id = %(workspace)s AND starts_with(name, %(prefix)s) ORDER BY name;

-- name: blank_sources
WITH words AS (DELETE FROM pair_keys WHERE workspace_id = %(workspace)s AND memory_id = %(id)s)
UPDATE sources SET body = %(text)s WHERE workspace_id = %(workspace)s AND stated_id = %(id)s;

-- name: release
-- The note's line is still refused as a secret, so the memory stops depending on it. It must also be compared again.
WITH freed AS (
    UPDATE lifecycle SET needs_note = false, compared = false WHERE workspace_id = %(workspace)s AND memory_id = %(id)s
)
UPDATE memories SET cues = cues || %(cue)s::text WHERE workspace_id = %(workspace)s AND id = %(id)s;
