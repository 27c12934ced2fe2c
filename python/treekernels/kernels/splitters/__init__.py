"""How each kind of kernel splits a score among the parts of an example."""
