"""The database. Every function here takes a connection, and never calls a model."""
