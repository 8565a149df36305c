"""Who answers a strategy's questions about a request: a person, a model that sees the reference, or an exact oracle."""
