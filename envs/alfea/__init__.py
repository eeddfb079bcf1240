"""Alfea: fairies race the Trix to their school with secretly chosen flight chips."""
