"""Inference beside pyAgrum and pgmpy: `python -m benchmarks.inference`."""
