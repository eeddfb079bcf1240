"""Turning rules into machine code, and keeping it."""
