"""The Wizard Race: dice, events and duels. `spellbook` is the same game with cards."""
