-- name: surroundings
-- For these memories, the ids of the two before and after each, nearest first. For all of those, the numbers of the
-- query's terms that they have. And the texts of the candidates: the given memories, and the one after each.
WITH given AS MATERIALIZED (
    SELECT own.memory_id AS id, ARRAY(
        SELECT memory_id FROM memory_terms
        WHERE workspace_id = %(workspace)s AND thread = own.thread AND position < own.position
        ORDER BY position DESC LIMIT 2
    ) AS before, ARRAY(
        SELECT memory_id FROM memory_terms
        WHERE workspace_id = %(workspace)s AND thread = own.thread AND position > own.position
        ORDER BY position LIMIT 2
    ) AS after
    FROM unnest(%(ids)s::text[]) id
    CROSS JOIN LATERAL (SELECT * FROM memory_terms WHERE workspace_id = %(workspace)s AND memory_id = id OFFSET 0) own
),
near AS (
    SELECT member.id, bool_or(member.id = given.id) AS is_given, bool_or(member.id = given.after[1]) AS is_next
    FROM given, unnest(given.id || before || after) member (id)
    GROUP BY member.id
)
SELECT
    (SELECT coalesce(json_agg(json_build_array(id, before, after)), '[]') FROM given) AS runs,
    coalesce(json_object_agg(m.id, ARRAY(
        SELECT number - 1 FROM unnest(%(terms)s::text[]) WITH ORDINALITY wanted (term, number) WHERE term = ANY(own.terms)
    )), '{}') AS terms,
    coalesce(json_object_agg(m.id, (
        SELECT text FROM memories WHERE workspace_id = %(workspace)s AND id = m.id
    )) FILTER (WHERE is_given OR (is_next AND {visible})), '{}') AS texts
FROM near m
CROSS JOIN LATERAL (SELECT terms FROM memory_terms WHERE workspace_id = %(workspace)s AND memory_id = m.id OFFSET 0) own;
