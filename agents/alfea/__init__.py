"""Agents and exact answers for Alfea."""
