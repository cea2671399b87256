"""A course's network: how it was compiled, and its exchange as XDSL and BIF."""
