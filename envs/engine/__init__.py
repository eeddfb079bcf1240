"""Playing any game: one state at a time, or in batches."""
