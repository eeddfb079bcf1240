"""What a game's solver says of an agent."""
