"""The commands that write one file, and what such a file may replace."""
