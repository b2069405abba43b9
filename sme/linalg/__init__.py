"""Series, spectral bounds, eigenvectors and patterns: the parts that estimators are built from."""
