"""The grammar of rules and their crisp evaluation."""
