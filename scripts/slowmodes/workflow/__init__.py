"""The command line, job logging and code digests."""
