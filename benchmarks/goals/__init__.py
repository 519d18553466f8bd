"""The goals of a recall and of a margin, and learning from an earlier file."""
