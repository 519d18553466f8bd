"""The members of the ``auto`` start, and how the labels weigh them."""
