"""Graph to junction tree to marginals. Arrays in, arrays out."""

from app.inference.compiled import DEFAULT_BUDGET, CompiledNetwork, compile_network
from app.inference.network import Network
from app.inference.tree import Report, Separator

__all__ = ["DEFAULT_BUDGET", "CompiledNetwork", "Network", "Report", "Separator", "compile_network"]
