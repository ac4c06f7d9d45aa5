"""Further questions that the tile engine answers, one module each. Import the module that you need."""
