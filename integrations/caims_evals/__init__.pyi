from .readers.controls import load_controls as load_controls
from .readers.files import read_interactions as read_interactions
from .readers.scored_tables import score_table as score_table
