"""Starting a project: from real files, or from simulated ones."""
