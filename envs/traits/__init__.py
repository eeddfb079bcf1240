"""What a game's registration says of it, apart from its rules."""
