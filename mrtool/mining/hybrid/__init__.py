"""The hybrid miner."""
