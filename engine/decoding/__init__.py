"""The search, its lattices, and what is read off them."""
