"""A whole job, by ids and names: frozen settings go in, and a frozen result comes out."""
