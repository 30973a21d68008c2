"""A reader for each family of coordinate formats. `io.coordinates` chooses among them."""
