-- name: any_withdrawn
SELECT EXISTS (
    SELECT jsonb_object_keys(value -> 'entries') COLLATE "C" FROM marks
    WHERE workspace_id = %(workspace)s AND name = 'published'
    EXCEPT
    SELECT memory_id FROM lifecycle WHERE workspace_id = %(workspace)s AND promoted
);
