"""Published results, regenerated: each with its own claims and figures."""
