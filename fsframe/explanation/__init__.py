"""Why each column is in or out: relevance, stand-ins, alternative subsets and frequency of choice."""
