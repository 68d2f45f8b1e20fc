-- name: digests
SELECT coalesce(json_object_agg(name, digest ORDER BY name), '{}') FROM documents WHERE workspace_id = %(workspace)s;

-- name: text
SELECT text FROM documents WHERE workspace_id = %(workspace)s AND name = %(name)s;

-- name: put
INSERT INTO documents (workspace_id, name, text, digest) VALUES (%(workspace)s, %(name)s, %(text)s, %(digest)s)
ON CONFLICT (workspace_id, name) DO UPDATE SET text = excluded.text, digest = excluded.digest
WHERE documents.digest <> excluded.digest;

-- name: delete
DELETE FROM documents WHERE workspace_id = %(workspace)s AND name = %(name)s;
