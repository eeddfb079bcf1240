"""The games in other libraries' terms: written once for all games, with no rule in them."""
