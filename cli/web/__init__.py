"""The commands of the browser: `serve` and `study`."""
