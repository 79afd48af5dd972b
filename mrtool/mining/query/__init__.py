"""What is asked, and of which baskets."""
