"""How sharp a spec is: which faults, injected into a correct kernel, its cases let through."""
