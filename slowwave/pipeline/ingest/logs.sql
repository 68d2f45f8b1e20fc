-- name: drop_cursors
-- Deletes the cursors of the logs that are gone, and of those that are now to be read from further back.
DELETE FROM logs
WHERE workspace_id = %(workspace)s AND (name <> ALL(%(present)s) OR days_back < %(days_back)s);

-- name: fingerprints
SELECT name, fingerprint FROM logs WHERE workspace_id = %(workspace)s;

-- name: cursor
SELECT position FROM logs WHERE workspace_id = %(workspace)s AND name = %(name)s;

-- name: save
INSERT INTO logs (workspace_id, name, fingerprint, position, days_back)
VALUES (%(workspace)s, %(name)s, %(fingerprint)s, %(cursor)s, %(days_back)s)
ON CONFLICT (workspace_id, name) DO UPDATE SET fingerprint = excluded.fingerprint, position = excluded.position;
