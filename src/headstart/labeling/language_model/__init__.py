"""Guesses that are asked of a language model."""
