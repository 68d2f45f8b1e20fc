-- name: issue
-- In the order of the keys, so that two overlapping deliveries cannot deadlock.
INSERT INTO receipts (workspace_id, key, at, content_hash)
SELECT %(workspace)s, key, at, content_hash FROM jsonb_populate_recordset(NULL::receipts, %(rows)s) ORDER BY key
ON CONFLICT DO NOTHING
RETURNING key;

-- name: cutoff
-- The time of the last of the next `size` receipts that are too old, or beyond the capacity.
SELECT max(at) FROM (
    SELECT at FROM receipts
    WHERE workspace_id = %(workspace)s AND at <= greatest(
        %(floor)s,
        (SELECT at FROM receipts WHERE workspace_id = %(workspace)s ORDER BY at DESC OFFSET %(capacity)s LIMIT 1)
    )
    ORDER BY at LIMIT %(size)s
) oldest;

-- name: content_hashes
SELECT key, content_hash FROM receipts WHERE workspace_id = %(workspace)s AND key = ANY(%(keys)s);
