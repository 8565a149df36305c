"""Loads strategies, and offers an attempt its feedback, tools and questions."""
