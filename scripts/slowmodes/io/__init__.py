"""Storage formats, and readers of tables, coordinates and topologies."""
