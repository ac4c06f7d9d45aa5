"""Time series mining on numpy arrays. NaN marks a gap, and offsets count from 0."""
