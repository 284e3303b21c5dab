"""The rubric as data, its loader, and the arithmetic that turns sub-scores into a score."""
