"""Text and pictures as blocks of numbers."""
