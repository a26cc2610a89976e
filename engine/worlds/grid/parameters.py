"""The settings that all grids share."""

from gridq.engine.settings.parsers import BOOLEAN, PROBABILITY, REWARD, make_choice_parser
from gridq.engine.settings.specs import Setting, SettingGroup
from gridq.engine.worlds.grid.moves import MOVE_COUNTS, NO_WIND, ORTHOGONAL, WIND_STRENGTHS

NOISE = Setting("noise", SettingGroup.WORLD, PROBABILITY, 0.0, "Probability that a move slips.")
EXPLOIT_NOISE = Setting(
    "exploit_noise", SettingGroup.PATH, PROBABILITY, 0.0, "Probability of a slip while exploiting.", "the same as noise"
)
SLIP = Setting(
    "slip", SettingGroup.WORLD, make_choice_parser("uniform", "sideways"), "uniform",
    "A slip redraws from all moves, or the perpendicular ones.",
)  # fmt: skip
BLOCKED = Setting(
    "blocked", SettingGroup.WORLD, make_choice_parser("stay", "forbid", "zero"), "stay",
    "A move into a wall keeps the state, is illegal, or is illegal yet counts as 0 in the max.",
    "stay; payoff grids forbid",
)  # fmt: skip
BUMP_REWARD = Setting(
    "bump_reward", SettingGroup.WORLD, REWARD, None, "Reward for a move into a wall.", "as entering the same cell"
)
END_CHANCE = Setting("end_chance", SettingGroup.WORLD, PROBABILITY, 0.0, "Probability of termination at each step.")
MOVES = Setting(
    "moves", SettingGroup.WORLD, make_choice_parser(*MOVE_COUNTS), ORTHOGONAL,
    "Four moves; eight, with the diagonals; or nine, with staying.",
)  # fmt: skip
WIND = Setting(
    "wind", SettingGroup.WORLD, WIND_STRENGTHS, NO_WIND,
    "Rows that the wind pushes upward: one number, or one for each column.",
)  # fmt: skip
STOCHASTIC_WIND = Setting(
    "stochastic_wind", SettingGroup.WORLD, BOOLEAN, False, "Wind is 1 weaker or 1 stronger, each a third of the time."
)
