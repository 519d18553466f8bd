"""Labels that are wrong: finding them, allowing for them, and several people."""
