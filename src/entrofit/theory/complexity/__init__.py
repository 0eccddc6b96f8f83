"""Minimum complexity estimation over countable families with explicit codes."""
