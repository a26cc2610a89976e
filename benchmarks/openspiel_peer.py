"""OpenSpiel's side of the tic-tac-toe benchmark. Prints, for each seed, the seconds of training until it is unbeatable.

Step size 0.5 and epsilon 0.2 were the fastest of the settings tried.
"""

import json
import sys
import time
from typing import Any

import numpy as np
import pyspiel
from open_spiel.python import rl_environment, rl_tools
from open_spiel.python.algorithms.tabular_qlearner import QLearner


def can_lose(agent: Any, player: int, state: Any, cache: dict[str, bool]) -> bool:
    if state.is_terminal():
        return bool(state.returns()[player] < 0)
    if (board := str(state)) not in cache:
        moves = state.legal_actions()
        if state.current_player() == player:
            q = agent._q_values[str(state.observation_tensor(player))]
            moves = [move for move in moves if q[move] == max(q[other] for other in moves)]
        cache[board] = any(can_lose(agent, player, state.child(move), cache) for move in moves)
    return cache[board]


def measure_training(seed: int) -> float:
    np.random.seed(seed)  # noqa: NPY002  OpenSpiel draws from the global generator.
    env = rl_environment.Environment("tic_tac_toe")
    agents = [QLearner(player, 9, 0.5, rl_tools.ConstantSchedule(0.2)) for player in range(2)]
    start, elapsed_seconds = pyspiel.load_game("tic_tac_toe").new_initial_state(), 0.0
    while any(can_lose(agent, player, start, {}) for player, agent in enumerate(agents)):
        start_time = time.perf_counter()
        for _ in range(1000):
            time_step = env.reset()
            while not time_step.last():
                time_step = env.step([agents[time_step.observations["current_player"]].step(time_step).action])
            for agent in agents:
                agent.step(time_step)
        elapsed_seconds += time.perf_counter() - start_time
    return elapsed_seconds


if __name__ == "__main__":
    print(json.dumps([measure_training(seed) for seed in range(int(sys.argv[1]))]))
