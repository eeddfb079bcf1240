"""Every seating on shared deals, kept as it goes, and summed up."""
