"""`headstart open`: a local page for labeling. docs/architecture.md has the design."""
