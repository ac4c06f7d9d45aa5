"""A local page for looking at results, and refining motif groups by eye. All mining is done in SQL."""
