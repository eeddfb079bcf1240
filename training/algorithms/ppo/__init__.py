"""MaskablePPO with the same arithmetic and far less around it: its policy, buffer and update."""
