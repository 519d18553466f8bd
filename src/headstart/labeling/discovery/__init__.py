"""The groups among a table's unlabeled rows, from which classes can be made."""

from headstart.labeling.discovery.groups import Group, discover

__all__ = ["Group", "discover"]
