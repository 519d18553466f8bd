"""The file beside her table in which the page keeps her labels, and which `label` reads too."""
