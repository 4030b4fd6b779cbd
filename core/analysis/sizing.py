"""What a larger vocabulary buys, and what it costs in parameters."""

import numpy as np
import pandas as pd


def pareto_front(sizes: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """Flag each point that no other matches on both counts and beats on one. Lower is better."""
    no_worse = (sizes[:, None] <= sizes) & (costs[:, None] <= costs)
    return (no_worse & ~no_worse.T).sum(axis=0) == 0


def add_sizes(table: pd.DataFrame, hidden_size: int, *, tied: bool = True) -> pd.DataFrame:
    """Add `pareto` and `embedding_parameters` to a mix's table. An untied output layer doubles the latter."""
    ranked = table[table["rank"].notna() & table["vocab_size"].notna()]
    front = pareto_front(ranked["vocab_size"].to_numpy(float), ranked["cost"].to_numpy(float))
    return table.assign(
        pareto=table.index.isin(ranked.index[front]),
        embedding_parameters=table["vocab_size"].astype("Int64") * hidden_size * (1 if tied else 2),
    )
