"""A table of people and agents, under the terminal and the browser alike."""
