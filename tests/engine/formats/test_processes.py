import numpy as np
import pytest
from support import read_code_blocks

from gridq import engine
from gridq.engine.formats.loader import parse_map

TABLE = """\
state,action,next_state,probability,reward
0,0,0,1,1
0,1,1,0.5,0
0,1,0,0.5,0
1,0,0,1,0
1,1,1,0.9,4
1,1,0,0.1,0
"""
COURSE = """\
numStates 3
numActions 2
end 2
transition 0 0 1 1.0 1.0
transition 0 1 2 3.0 0.5
transition 0 1 0 0.0 0.5
transition 1 0 2 2.5 1.0
transition 1 1 0 -1.0 1.0
mdptype episodic
discount 0.9
"""
CASSANDRA = """\
discount: 0.9
values: reward
states: low high
actions: wait work
T: wait
identity
T: work
0.4 0.6
0.2 0.8
R: wait : * : * : * 1
R: work : low : * : * -1
R: work : high : * : * 4
"""
MATRIX = """\
-1,0,-1,-1
0,-1,0,-1
-1,0,-1,100
-1,-1,0,100
"""
HEADER, BODY = TABLE.split("\n", 1)


def solve_text(text, kind=None, **settings):
    return engine.solve(parse_map(text, kind=kind), **settings).values.tolist()


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        TABLE.upper().replace(",", "\t"),
        TABLE.replace(",", ";").replace(".", ","),
        TABLE.replace("0.5", "1/2").replace("0.9", "90%"),
        "My MDP, week 3\n,,,,\n" + TABLE.replace("\n", "\n\n"),
        "# " + TABLE.replace(",", " "),
        "idstatefrom,idaction,idstateto,prob,reward\n" + BODY,
        "s,a,s',p,r\n" + BODY,
        "| From | Action | To | P | Reward |\n|---|---|---|---|---|\n"
        + "".join(f"| {line.replace(',', ' | ')} |\n" for line in BODY.split()),
        "\n".join(",".join(line.split(",")[::-1]) for line in TABLE.split()),
        "\n".join(f"{index or ''},{line}" for index, line in enumerate(TABLE.split())),
        TABLE.replace("reward", "cost").replace("1,1\n", "1,-1\n").replace(",4", ",-4"),
    ],
)
def test_a_transition_table_in_each_form(text):
    assert solve_text(text, gamma=0.9) == pytest.approx([25.3125, 30.9375])


def test_the_manuals_table():
    text = next(block for block in read_code_blocks("maps.md", "") if "next_state" in block)
    # V(good) = 4 + 0.6 V(good) + 0.3 V(worn), and V(worn) = -2 + 0.9 V(good).
    assert solve_text(text) == pytest.approx([3.4 / 0.13, 0.9 * 3.4 / 0.13 - 2, 0])


def test_a_misspelled_next_state_is_noted():
    notes = engine.solve(parse_map(f"{HEADER}\nlow,go,LOW,1,1")).problem.notes
    assert "Taken as terminal, with no action that leaves or pays: LOW." in notes


def test_a_terminated_column_ends_the_episode():
    assert solve_text(f"{HEADER},done\na,go,a,0.5,1,False\na,go,a,0.5,1,True") == pytest.approx([2])


def test_the_course_format():
    assert solve_text(COURSE) == pytest.approx([3.25, 2.5, 0])
    assert solve_text("numStates 1\nnumActions 1\nend -1\ntransition 0 0 0 1 1\ndiscount 0.5") == pytest.approx([2])


@pytest.mark.parametrize(
    "text",
    [
        CASSANDRA,
        CASSANDRA.replace(" : * 1", " 1").replace("identity", "1 0 # stays\n0 1"),
        CASSANDRA.replace("T: work\n0.4 0.6\n", "T:work\nuniform\nT:1:0:0 0.4\nT:1:0:1 0.6\nT: work : high\n"),
        CASSANDRA + "R: work : high\n4 4\n",
    ],
)
def test_cassandras_format(text):
    assert solve_text(text) == pytest.approx([22.9268, 29.0244], abs=1e-4)


@pytest.mark.parametrize(
    ("start", "share"),
    [("start: 0.25 0.75", 0.75), ("start: high", 1), ("start exclude: high", 0), ("start: uniform", 0.5)],
)
def test_cassandras_start_distribution(start, share):
    expected = 22.9268 * (1 - share) + 29.0244 * share
    assert engine.solve(parse_map(CASSANDRA + start)).start_value == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    "text",
    [
        MATRIX,
        "Rooms\n" + MATRIX.replace(",", " "),
        "A,B,C,D\n" + MATRIX,
        ",0,1,2,3\n" + "".join(f"{index},{line}\n" for index, line in enumerate(MATRIX.split())),
        "R = np.matrix([" + ",\n".join(f"[{line}]" for line in MATRIX.split()) + "])",
    ],
)
def test_a_reward_matrix(text):
    assert solve_text(text, "reward-matrix", gamma=0.8) == pytest.approx([320, 400, 500, 500])


def test_ambiguous_tables_ask_for_the_kind():
    for text, kind in ((MATRIX, "reward-matrix"), (BODY, "mdp")):
        with pytest.raises(engine.InputError, match=f"--kind {kind}"):
            parse_map(text)
        assert [parse_map(text, kind=each).kind for each in (kind, "payoff")] == [kind, "payoff"]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("-1 -1 -1 -1\n-1 -1 -1 -1\n-1 -1 -1 -1\n-1 -1 -1 10", "payoff"),
        ("0 0 0 1\n0 0 0 -1\n0 0 0 0\n0 0 0 0", "payoff"),
        ("0 0 0 1 0\n0 1 0 1 0\n1 0 0 1 0", "labyrinth"),
        ("from,to,cost,probability\nA,B,1,0.5\nB,C,2,0.5", "graph"),
    ],
)
def test_similar_files_keep_their_kind(text, kind):
    assert parse_map(text).kind == kind


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TABLE.replace("0.9", "0.8"), "line 6: the probabilities of action '1' in state '1' must sum to 1, got 0.9"),
        (TABLE.replace("0.9", "1/0"), "line 6: '1/0' divides by zero"),
        (TABLE.replace("0.9,4", "0.9"), "line 6: a transition has 5 fields"),
        (TABLE.replace("next_state", "result"), "line 1: this transition table has no next_state column"),
        (HEADER, "no transitions"),
        ('+++\nterminals = ["2"]\n+++\n' + TABLE, "line 2: the MDP has no state '2'"),
        (COURSE.replace("0 0 1 1.0", "0 0 3 1.0"), r"line 4: the state must be an integer in \[0, 2\]"),
        (COURSE.replace("numStates 3", "numStates 3000000000"), "over the limit"),
        (CASSANDRA + "observations: 2", "line 13: this is a POMDP"),
        (CASSANDRA.replace("0.2 0.8", "0.2"), "line 7: this entry needs a value count of 4, got 3"),
        (CASSANDRA.replace("T: wait\nidentity\n", ""), "action 'wait' in state 'low' must sum to 1, got 0"),
    ],
)
def test_errors_name_the_cause(text, message):
    with pytest.raises(engine.InputError, match=message):
        parse_map(text)


@pytest.mark.parametrize(
    "body",
    [
        "a,go,b,0.5,1\na,go,c d,0.5,2",
        ' a ,go,"b",1/2,1\n\na,go,c d,50%,2',
        'a, "go", "b", 0.5, 1\na, "go", "c d", 0.5, 2',
        "a,go,b,0.5,1\n# a,go,a,0.5,9\na,go,c d,0.5,2",
        "a,go,b,0.5,1\n,,,,\nstate,action,next_state,probability,reward\na,go,c d,0.5,2,",
    ],
)
def test_regular_and_irregular_tables_are_read_alike(body):
    world = parse_map(f"state,action,next_state,probability,reward\n{body}\n")
    assert (world.state_names, world.action_names) == (("a", "b", "c d"), ("go",))
    table = world.transitions
    assert list(zip(table.probabilities, table.next_states, table.rewards, strict=True)) == [(0.5, 1, 1), (0.5, 2, 2)]


def test_states_that_numpy_saved_as_floats_are_integers():
    np.savetxt("mdp.csv", [[10, 0, 2, 1, 5]], delimiter=",", header="state,action,next_state,probability,reward")
    assert engine.load("mdp.csv").state_names == ("2", "10")


def test_short_headings_need_no_probability():
    assert solve_text("s,a,s',r\n0,0,1,5\n1,0,2,7") == pytest.approx([12, 7, 0])
