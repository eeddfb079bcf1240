"""What every layer needs, and that knows of no game: errors, files, limits and jobs."""
