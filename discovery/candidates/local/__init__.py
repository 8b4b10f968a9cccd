"""Discovery with a model that is too small to draft a codebook: embeddings do the grouping."""
