"""Makes random kernels. Each statement is run in the model as it is made, and dropped if its result is not defined."""
