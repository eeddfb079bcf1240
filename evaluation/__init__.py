"""Matches, tournaments, statistics, exploitability and reports."""
