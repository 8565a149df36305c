"""What an agent needs of the engine: tools, and a reader for the calls that a model writes as text."""
