"""The built-in backends. The name `a-b` stands for the module `a_b_backend`."""
