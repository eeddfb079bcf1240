"""Agents for Alfea."""
