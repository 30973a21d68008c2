"""The paper's figures, and those of the studies."""
