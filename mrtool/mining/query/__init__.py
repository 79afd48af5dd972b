"""Turning a user's query into the baskets to mine (`input`) and what to search for (`spec`)."""
