"""Agents for Alfea."""

from typing import TYPE_CHECKING

from ...common.moved import moved_attributes

if not TYPE_CHECKING:
    __getattr__ = moved_attributes(__name__)
