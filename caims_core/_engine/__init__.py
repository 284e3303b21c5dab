"""`Run`: the one way to score one row or many, for the scorer, every host and every command."""
