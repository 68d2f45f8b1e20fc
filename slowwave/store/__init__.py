"""PostgreSQL: schema, connections and the queries that every job shares."""
