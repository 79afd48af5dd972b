"""The compiled loops of mining. To read the depth-first search, start at the module `search`."""
