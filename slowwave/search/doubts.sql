-- name: open_conflicts
SELECT p.earlier_id, p.later_id FROM pairs p
JOIN lifecycle l ON (l.workspace_id, l.memory_id) = (p.workspace_id, p.later_id)
WHERE p.workspace_id = %(workspace)s AND p.earlier_id = ANY(%(ids)s) AND p.relation = 'conflicts' AND NOT p.dismissed
    AND l.status = 'active' AND ({{current_grounding}}) <> 'retracted';

-- name: not_compared
SELECT memory_id FROM lifecycle
WHERE workspace_id = %(workspace)s AND memory_id = ANY(%(ids)s) AND status = 'active' AND NOT compared;
