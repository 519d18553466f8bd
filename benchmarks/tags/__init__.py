"""Tables in which a row has any number of tags."""
