"""Studies of people with agents: the design, the way through it, and what came of it."""
