"""Games as trajectories, for learning from data."""
