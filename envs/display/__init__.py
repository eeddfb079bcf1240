"""Any game in words and pictures."""
