from .readers.controls import load_controls as load_controls
from .readers.files import read_interactions as read_interactions
