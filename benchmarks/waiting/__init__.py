"""How long a user waits, today and with the release. These are times on the clock."""
