"""The games in a browser, and studies of people with agents. `spellrace serve` starts it."""
