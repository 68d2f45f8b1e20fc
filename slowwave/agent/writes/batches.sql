-- name: receipts
SELECT key, memory_id, content_hash FROM receipts WHERE workspace_id = %(workspace)s AND key = ANY(%(keys)s);
