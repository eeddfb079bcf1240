"""What a game's `page` is made of.

Examples:
    >>> envs.panels.Card(envs.panels.pawn_of(0), "Ann").icon
    'seat-0'
"""

from .panels import Card, Outlook, Panel, Token, pawn_of
from .paths import Winding

__all__ = ["Card", "Outlook", "Panel", "Token", "Winding", "pawn_of"]
