"""Who starts at a table of people."""

from collections.abc import Collection


def first_player(players: int, harry_potter: int, twilight: Collection[int]) -> int:
    """Whoever last read Harry Potter, unless someone has read Twilight: she or he goes last."""
    return (max(twilight) + 1) % players if twilight else harry_potter
