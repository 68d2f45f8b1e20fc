-- name: held
SELECT DISTINCT path FROM sources WHERE workspace_id = %(workspace)s AND voice = %(voice)s;

-- name: hold
-- A line with another voice keeps that, so that it has it still when its note is released.
UPDATE sources SET voice = CASE WHEN voice IS NULL THEN %(voice)s END
WHERE workspace_id = %(workspace)s
    AND ((path = ANY(%(paths)s) AND voice IS NULL)
        OR (path = ANY(%(known)s) AND path <> ALL(%(paths)s) AND voice = %(voice)s));
