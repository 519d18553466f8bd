"""A summary of the training rows, by which later rows are found to be unlike them."""

from headstart.representation.profile.profile import Profile, Reason

__all__ = ["Profile", "Reason"]
