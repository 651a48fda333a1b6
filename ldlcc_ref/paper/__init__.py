"""Algorithm 1 of the LDLCC paper, on plain arrays."""
