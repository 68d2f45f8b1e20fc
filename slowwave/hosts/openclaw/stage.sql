-- name: searches
SELECT DISTINCT query_hash, at FROM evidence WHERE workspace_id = %(workspace)s AND kind = 'recall' AND at >= %(since)s;
