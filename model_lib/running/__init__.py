"""Running models on many series: in shards, on shared tokens, and within what is on sale."""
