"""Model systems with known answers, and alanine dipeptide."""
