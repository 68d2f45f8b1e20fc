-- name: insert
INSERT INTO tokens (id, digest, scope_id, label, created_at)
VALUES (%(id)s, %(digest)s, %(scope)s, %(label)s, now());

-- name: by_digest
SELECT t.id, w.name AS workspace
FROM tokens t LEFT JOIN workspaces w ON w.id = t.scope_id
WHERE t.digest = %(digest)s AND coalesce(t.expires_at > now(), true);

-- name: valid
-- The valid token with this id, or all valid tokens if the id is NULL.
SELECT t.id, w.name AS workspace, t.label, t.created_at, t.expires_at
FROM tokens t LEFT JOIN workspaces w ON w.id = t.scope_id
WHERE t.id = coalesce(%(id)s, t.id) AND coalesce(t.expires_at > now(), true)
ORDER BY t.created_at, t.id;

-- name: delete
-- Also deletes the browser sessions that were started with the token.
DELETE FROM tokens WHERE id = %(id)s OR starts_with(id, %(id)s || '-');

-- name: prune
DELETE FROM tokens WHERE expires_at <= now();
