-- name: receipts
SELECT key, memory_id FROM receipts WHERE workspace_id = %(workspace)s AND key = ANY(%(keys)s);
