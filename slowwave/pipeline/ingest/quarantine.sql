-- name: flagged_paths
SELECT DISTINCT path FROM sources WHERE workspace_id = %(workspace)s AND voice = %(voice)s
UNION
SELECT conversation FROM turns WHERE workspace_id = %(workspace)s AND voice = 'quarantine';

-- name: flag
-- Sets or clears the quarantine flag. A line already flagged as quoted keeps that flag, even after its note is
-- released.
WITH in_transcripts AS (
    UPDATE turns SET voice = CASE WHEN voice IS NULL THEN %(voice)s END
    WHERE workspace_id = %(workspace)s AND source = 'note'
        AND ((conversation = ANY(%(paths)s) AND voice IS NULL)
            OR (conversation = ANY(%(known)s) AND conversation <> ALL(%(paths)s) AND voice = %(voice)s))
)
UPDATE sources SET voice = CASE WHEN voice IS NULL THEN %(voice)s END
WHERE workspace_id = %(workspace)s
    AND ((path = ANY(%(paths)s) AND voice IS NULL)
        OR (path = ANY(%(known)s) AND path <> ALL(%(paths)s) AND voice = %(voice)s));
