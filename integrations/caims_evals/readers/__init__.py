"""Users' files, as records of messages."""
