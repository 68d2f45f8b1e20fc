-- name: insert
-- A session gets its parent token's access and expires no later. If the token was just revoked, nothing is stored.
WITH pruned AS (DELETE FROM tokens WHERE expires_at <= now())
INSERT INTO tokens (id, digest, scope_id, label, created_at, expires_at)
SELECT %(id)s, %(digest)s, parent.scope_id, %(label)s, now(), least(now() + %(lasting)s, parent.expires_at)
FROM (SELECT %(parent)s::text AS id) wanted LEFT JOIN tokens parent USING (id)
WHERE wanted.id IS NULL OR parent.id IS NOT NULL;

-- name: delete
DELETE FROM tokens WHERE digest = %(digest)s AND expires_at > now();
