"""Indexes and searches documentation, with Chroma and BM25."""
