"""Zips that `FastPPO` saved before 0.4.0 name this module."""

from ...models.muon import Muon

__all__ = ["Muon"]
