"""Groups of recurring patterns (GAME), their refinement by a person (IUSE), and cycles of them."""
