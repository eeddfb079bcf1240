"""A training run: its settings, its learner, its folder and its checkpoints."""
