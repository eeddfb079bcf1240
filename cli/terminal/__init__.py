"""Playing with people at a terminal."""
