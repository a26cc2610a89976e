"""The kinds of world."""

from gridq.engine.worlds import check_mdp, decision_process, graph, table, tictactoe
from gridq.engine.worlds.base import World
from gridq.engine.worlds.grid import labyrinth, payoff
from gridq.engine.worlds.grid.table import GridTable
from gridq.engine.worlds.textbook import (
    bandit,
    blackjack,
    car_rental,
    gambler,
    maximization_bias,
    random_walk,
    recycling_robot,
)

_WORLD_CLASSES: tuple[type[World], ...] = (
    labyrinth.Labyrinth,
    payoff.PayoffGrid,
    graph.Graph,
    tictactoe.TicTacToe,
    decision_process.DecisionProcess,
    decision_process.RewardMatrix,
    table.TransitionTable,
    GridTable,
    bandit.Bandit,
    recycling_robot.RecyclingRobot,
    car_rental.CarRental,
    gambler.Gambler,
    blackjack.Blackjack,
    random_walk.RandomWalk,
    maximization_bias.MaximizationBias,
    random_walk.LongRandomWalk,
    check_mdp.CheckMdp,
    check_mdp.SecondCheckMdp,
)
WORLDS = frozendict({world_class.kind: world_class for world_class in _WORLD_CLASSES})
