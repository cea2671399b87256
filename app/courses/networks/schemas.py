from pydantic import BaseModel, Field


class SeparatorDocument(BaseModel):
    cliques: tuple[int, int] = Field(
        description="The two cliques that it joins, by their place in `cliques`."
    )
    items: list[str]


class CompileReport(BaseModel):
    exact: bool
    cells: int = Field(description="The size of all the cliques' tables.")
    budget: int = Field(description="The cells up to which inference is exact.")
    hidden_nodes: list[str] = Field(description="Nodes that combine some of an item's many prerequisites.")
    implied_edges: list[tuple[str, str]] = Field(
        description="(prerequisite, item) pairs that other prerequisites imply, and the network leaves out."
    )
    moral_edges: list[tuple[str, str]] = Field(description="Added between the parents of a node.")
    fill_in_edges: list[tuple[str, str]] = Field(description="Added to triangulate the moral graph.")
    cliques: list[list[str]]
    separators: list[SeparatorDocument]
    cut_edges: list[tuple[str, str]] = Field(description="(parent, child) pairs cut to fit the budget.")
