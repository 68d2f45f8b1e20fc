-- name: passes
EXISTS (SELECT FROM ({{occurrences}}) o WHERE {{meets_filter}});
