"""Policies and users' torch modules, and their ways into and out of weight files."""
