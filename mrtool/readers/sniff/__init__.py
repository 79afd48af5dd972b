"""Working out from a sample what the rows and columns of the input mean."""
