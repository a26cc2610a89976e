"""The settings that the engine itself reads. The rest are declared by the world or learner that uses them."""

from dataclasses import replace

from gridq.engine.core.schedule import Schedule
from gridq.engine.settings import parsers
from gridq.engine.settings.policies import POLICY_PARSER, RANDOM_POLICY
from gridq.engine.settings.specs import Setting, SettingGroup

ALPHA = Setting(
    "alpha", SettingGroup.LEARNING, parsers.SCHEDULE, Schedule(1.0),
    "Step size (the thesis's t); k counts episodes, n visits.", "decaying; 1 for q without noise",
)  # fmt: skip
GAMMA = Setting(
    "gamma",
    SettingGroup.LEARNING,
    parsers.FRACTION,
    1.0,
    "Discount (the thesis's g).",
    "1; payoff grids 0.8; continuing MDPs 0.9",
)
EPSILON = Setting(
    "epsilon", SettingGroup.LEARNING, parsers.SCHEDULE, Schedule(0.1),
    "Probability of a random action (the thesis's e).", "0.1; payoff grids, graphs and MDPs 1",
)  # fmt: skip
POLICY = Setting(
    "policy",
    SettingGroup.LEARNING,
    POLICY_PARSER,
    RANDOM_POLICY,
    "The policy to evaluate; for policy iteration, the first.",
)
SEED = Setting("seed", SettingGroup.LEARNING, parsers.COUNT, 0, "Seed of the random numbers.", requires_restart=True)
INITIAL_Q = Setting(
    "initial_q", SettingGroup.LEARNING, parsers.TABLE_VALUE, 0.0,
    "Initial value of every table entry.", "0; routes start below every return", requires_restart=True,
)  # fmt: skip
RANDOM_STARTS = Setting(
    "random_starts", SettingGroup.LEARNING, parsers.BOOLEAN, False,
    "Begin each training episode in a random state.",
    "yes for noisy mazes, graphs, MDPs, and payoff grids with no start",
)  # fmt: skip
MAX_STEPS = Setting(
    "max_steps", SettingGroup.LEARNING, parsers.STEP_LIMIT, 0,
    "Steps in an episode (the thesis's N); 0 or off for no limit.",
    "off; noisy mazes 200; payoffs 2000; graphs 20; MDPs 100",
)  # fmt: skip
EPISODES = Setting(
    "episodes", SettingGroup.BUDGET, parsers.COUNT, None, "Episodes to train (the thesis's nEpochs).", "until learned"
)
STEPS = Setting(
    "steps", SettingGroup.BUDGET, parsers.COUNT, None, "Updates to train, from the run's beginning.", "until learned"
)
DIALECT = Setting("dialect", SettingGroup.FORMAT, parsers.NAME, None, "What a maze's symbols mean.", "from the file")

# Settings that several worlds list among their parameters.
START = Setting(
    "start",
    SettingGroup.WORLD,
    parsers.STATE,
    None,
    "State where episodes begin; in an MDP, one or several.",
    "as the map says",
)
GOAL = Setting("goal", SettingGroup.WORLD, parsers.STATE, None, "State where episodes end.", "as the map says")
_STAGE_NUMBER = replace(
    parsers.make_integer_parser(1000, minimum=1),
    nudge=lambda stage, direction: max((stage or 0) + direction, 0) or None,
)
STAGE = Setting(
    "stage", SettingGroup.WORLD, _STAGE_NUMBER, None,
    "Hold a changing world in one stage; 1 is before the first change.", "follows the run; solve takes 1",
)  # fmt: skip
PATH_FROM = Setting("path_from", SettingGroup.PATH, parsers.STATE, None, "Where the greedy path begins.", "the start")
PATH_STEPS = Setting(
    "path_steps", SettingGroup.PATH, parsers.make_integer_parser(100_000), None,
    "Maximum moves in the greedy path.", "until it ends or loops",
)  # fmt: skip
