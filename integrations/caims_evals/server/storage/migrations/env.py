"""Alembic runs this file, inside the transaction that `Database` has opened."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], version_table="caims_version")
context.run_migrations()
