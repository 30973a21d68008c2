"""HTML pages and plots. Nothing here computes a result."""
