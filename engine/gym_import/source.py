"""The source `gymnasium:ID`, which names a registered environment."""

from dataclasses import replace
from importlib.util import find_spec

lazy import gymnasium

from gridq.engine.core.errors import InputError, quote_value, suggest_name
from gridq.engine.worlds.base import World
lazy from gridq.engine.gym_import.conversion import from_gymnasium

GYMNASIUM_PREFIX = "gymnasium:"


def load_environment(source: str) -> World:
    """Return the world of the environment that `source`, which begins with `GYMNASIUM_PREFIX`, names."""
    if find_spec("gymnasium") is None:
        raise InputError("Gymnasium is not installed; install gridq with its gymnasium extra", source)
    env_id = source.removeprefix(GYMNASIUM_PREFIX)
    # Given a string, gymnasium.make would import the module of an id such as "module:Name".
    if (spec := gymnasium.registry.get(env_id)) is None:
        hint = suggest_name(env_id, gymnasium.registry) or "; try FrozenLake-v1, CliffWalking-v1 or Taxi-v4"
        raise InputError(f"{quote_value(env_id)} is not a registered environment id{hint}", source)
    try:
        env = gymnasium.make(spec)
    except Exception as error:  # The constructor is another package's code.
        raise InputError(f"gymnasium.make raised {type(error).__name__}: {error}", source) from error
    try:
        return replace(from_gymnasium(env), name=source, title=env_id)
    except InputError as error:
        raise InputError(error.cause, source) from error.__cause__
    finally:
        env.close()
