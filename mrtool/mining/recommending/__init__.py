"""Using saved rules on new baskets."""
