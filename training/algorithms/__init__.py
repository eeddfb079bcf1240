"""The ways to learn: PPO, and imitation."""
