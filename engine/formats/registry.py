"""The formats of a map's body."""

from gridq.engine.formats.graphs import (
    adjacency_dict,
    adjacency_list,
    adjacency_matrix,
    dimacs,
    edge_list,
    matrix_market,
    networkx,
)
from gridq.engine.formats.grids import (
    cs188,
    header_row,
    line_maze,
    moving_ai,
    numeric_maze,
    payoff_table,
    pyamaze,
    symbol_maze,
)
from gridq.engine.formats.processes import cassandra, course_mdp, reward_matrix, transition_table

# The first signature ends the search, so the formats that need only a sample come before those that split every line.
_FORMATS = (
    moving_ai.FORMAT,
    matrix_market.FORMAT,
    dimacs.FORMAT,
    course_mdp.FORMAT,
    cassandra.FORMAT,
    pyamaze.FORMAT,
    line_maze.FORMAT,
    transition_table.FORMAT,
    networkx.FORMAT,
    adjacency_dict.FORMAT,
    adjacency_list.FORMAT,
    adjacency_matrix.FORMAT,
    edge_list.FORMAT,
    cs188.FORMAT,
    symbol_maze.FORMAT,
    numeric_maze.FORMAT,
    payoff_table.FORMAT,
    header_row.FORMAT,
    reward_matrix.FORMAT,
)
FORMATS = frozendict({each.name: each for each in _FORMATS})
