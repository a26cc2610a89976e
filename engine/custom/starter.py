"""A commented file from which to write a built-in learner again, with the update left out."""

import inspect
import tomllib
from importlib.resources import files
from textwrap import fill, indent

from gridq.engine.catalog import SETTINGS
from gridq.engine.custom.inspection import get_attribute_name
from gridq.engine.learners.registry import LEARNERS
from gridq.engine.settings.specs import format_flag

_LINE_WIDTH = 100


def format_starter(name: str, path: str = "my_agent.py") -> str:
    """Return the starter file for the built-in learner `name`, whose example commands call it `path`."""
    learner = LEARNERS[name]
    parts = tomllib.loads(files(__package__).joinpath("starters.toml").read_text()).get(name, {})
    world = "bandit" if learner.family is learner.family.BANDIT else "cliff"
    world = world if learner.estimates_action_values else "random-walk-5"
    path = path.replace("\\", "/").replace('"', "")  # It goes in a docstring.
    header = (
        f'"""{learner.title} (Sutton and Barto, section {learner.section}). Write `update`, then:\n\n'
        f"    gridq-tui {world} --algo {path}\n"
        f"    gridq train {world} --algo {path}\n"
        f'    gridq check {path} --against {name}\n"""'
    )
    attributes = [f'modeled_on = "{name}"  # Selects the defaults, and the exact values to compare with.']
    attributes += ["needs_next_action = True  # A′ is selected before `update`."] * learner.needs_next_action
    for setting in map(SETTINGS.__getitem__, parts.get("settings", ())):
        attributes.append(
            f"{get_attribute_name(setting.name)} = {setting.default!r}  # {format_flag(setting.name)} sets it."
        )
    members = [
        "\n".join(attributes),
        _format_method("__init__(self)", parts.get("init")),
        _format_method("begin_episode(self)", parts.get("reset")),
        parts.get("methods"),
        _format_method("update(self, context, transition)", _format_update(name, parts.get("hints", ""))),
    ]
    body = indent("\n\n".join(filter(None, members)), "    ")
    imports = "import numpy as np\n\n" * ("np." in body) + "from gridq.engine import Learner"
    return f"{header}\n\n{imports}\n\n\nclass My{learner.__name__}(Learner):\n{body}\n"


def _format_method(signature: str, body: str | None) -> str | None:
    return body and f"def {signature}:\n{indent(body, '    ')}"


def _format_update(name: str, hints: str) -> str:
    learner = LEARNERS[name]
    table = "self.v[state] is V; the agent follows the policy setting."
    if learner.estimates_action_values:
        table = "self.q[state, action] is one entry, and self.q[state] an array over the state's actions."
    notes = [
        f"{table} α is context.alpha, and γ is context.gamma.",
        "If transition.terminated, S′ has no value. If transition.truncated, the episode was only cut off, and it has.",
        hints.replace("\n", " "),
    ]
    first, *others = (inspect.getdoc(learner) or "").split("\n\n")
    paragraphs = [first, *(each for each in others if "`" not in each)]  # The rest describe the built-in class.
    rule = "\n".join(fill(line, _LINE_WIDTH) for line in "\n\n".join(paragraphs).splitlines())
    comments = "\n".join(fill(note, _LINE_WIDTH) for note in notes if note)
    return (
        f"{indent(rule + '\n\n' + comments, '# ', lambda line: True).replace('# \n', '#\n')}\n"
        "state, action = transition.state, transition.action\n"
        "reward, next_state = transition.reward, transition.next_state\n"
        'raise NotImplementedError("write the update here")'
    )
