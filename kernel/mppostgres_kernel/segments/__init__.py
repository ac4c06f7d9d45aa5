"""Where a series changes regime."""

from .discover import Segments, find_segments

__all__ = ["Segments", "find_segments"]
