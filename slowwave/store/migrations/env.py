"""Alembic runs this file on the connection that `schema.migrate` hands over."""

from alembic import context

from slowwave.store.schema import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
with context.begin_transaction():
    context.run_migrations()
