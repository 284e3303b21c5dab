from .references import references_in as references_in
