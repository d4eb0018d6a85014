"""How each round weights the training set for the next."""
