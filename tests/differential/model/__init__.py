"""A model of the language: each construct's source text beside its meaning in NumPy. It shares nothing with tilec."""
