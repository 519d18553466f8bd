"""Guesses as a head start."""
