import pytest
from drivers import launch_app
from support import find_winner, list_successors, run_minimax

from gridq.engine.worlds.tictactoe import set_mark
from gridq.tui.rendering.layouts.board import BoardGeometry
from gridq.tui.tabs.tictactoe import TicTacToeTab


@pytest.fixture(autouse=True)
def quick_demonstrations(monkeypatch):
    monkeypatch.setattr(TicTacToeTab, "SCRIPT_MOVE_SECONDS", 0.01)


def find_minimax_move(board):
    return min(
        (cell for cell in range(9) if board[cell] == "."), key=lambda cell: run_minimax(set_mark(board, cell, "X"), "O")
    )


async def play_by_digit(driver, cell):
    await driver.press_keys(str(cell))


async def play_by_mouse(driver, cell):
    pane = driver.tab.panes.board_pane.region
    top, left = BoardGeometry.from_size(pane.width - 2, pane.height - 2).get_origin(cell)
    await driver.pilot.click(offset=(pane.x + left + 3, pane.y + top + 2))


async def finish_game(driver, move):
    while not driver.tab.play.game.result:
        await move(driver, find_minimax_move(driver.tab.play.game.board))
    return driver.tab.play.game.result


@pytest.mark.parametrize("move", [play_by_digit, play_by_mouse])
async def test_untrained_agent_loses_and_trained_agent_draws(move):
    async with launch_app("tictactoe", (80, 24)) as driver:
        while await finish_game(driver, move) != "X":
            await driver.press_keys("n")
        assert "You win!" in driver.text
        assert "you 1" in driver.text
        await driver.press_keys("n", "t")
        await driver.wait_until(lambda: driver.tab.trainer.statistics.has_converged and driver.tab.worker.is_paused)
        assert driver.text.count("unbeatable") == 3
        assert await finish_game(driver, move) == "draw"
        await driver.press_keys("w")
        assert "There is no way" in driver.text


async def test_arrows_taken_cells_undo_and_who_starts():
    async with launch_app("tictactoe", (80, 24)) as driver:
        await driver.press_keys("up", "left", "enter")
        board = driver.tab.play.game.board
        assert (board[0], board.count("O")) == ("X", 1)
        await driver.press_keys("0")
        assert driver.tab.play.game.board == board
        assert "That cell is taken" in driver.text
        await driver.press_keys("u")
        assert driver.tab.play.game.board == "." * 9
        await driver.press_keys("f")
        assert sorted(driver.tab.play.game.board) == sorted("........O")


async def test_a_position_gets_the_move_the_values_and_a_hint():
    async with launch_app("tictactoe --board XX..O....") as driver:
        await driver.wait_until(lambda: driver.tab.play.game.moves)
        assert driver.tab.play.game.moves == (2,)
        assert f"▸{driver.tab.trainer.statistics.agent.q('XX..O....')[2]:.3f}◂" in driver.text
        await driver.press_keys("h")
        await driver.wait_until(lambda: "hint" in driver.read_pane("board"))
        assert "▸" not in driver.read_pane("board")
        await driver.press_keys("b")
        await driver.submit_text("XXXX.....")
        assert "not legal" in driver.text


async def test_outcome_rates_and_winning_line():
    async with launch_app("tictactoe") as driver:
        await driver.press_keys("plus", "plus")
        assert "1,000 games" in driver.text
        await driver.press_keys("w")
        await driver.wait_until(lambda: driver.tab.play.game.result == "X")
        assert "you 0" in driver.text
        await driver.press_keys("minus")
        assert "300 games" in driver.text


async def test_the_experiment_shows_the_fork():
    async with launch_app("tictactoe", (80, 24)) as driver:
        await driver.press_keys("e")
        await driver.wait_until(lambda: driver.tab.play.game.result == "X")
        assert "solved exactly" in driver.text
        board = "." * 9
        for index, cell in enumerate(driver.tab.play.game.moves[:-2]):
            threat_count = [*map(find_winner, list_successors(board, "X"))].count("X")
            assert index % 2 or not threat_count  # Every single threat was blocked.
            board = board[:cell] + "XO"[index % 2] + board[cell + 1 :]
        assert [*map(find_winner, list_successors(board, "X"))].count("X") == 2
        await driver.press_keys("e")
        await driver.wait_until(lambda: "This is the -10 agent" in driver.tab.play.message)
        assert driver.tab.play.agent.referee.unbeatable("second")
        await driver.press_keys("e", "r")
        await driver.wait_for_text("untrained")


async def test_the_agent_learns_to_block_a_repeated_trick():
    async with launch_app("tictactoe", (80, 24)) as driver:
        await driver.press_keys("l")
        assert "● learning" in driver.read_pane("board")
        for losing_cell in (1, 2, 3):
            await driver.press_keys("6", "7", "8")
            await driver.wait_for_text(f"Q of cell {losing_cell}: 0 → -10")
            assert f"now prefers {losing_cell + 1}" in driver.read_pane("values")
            await driver.press_keys("enter")
        await driver.press_keys("6", "7", "8", "down")
        assert "update 2 of 2" in driver.read_pane("update")
        await driver.press_keys("enter", "6", "7", "8", "enter", "6", "7")
        assert driver.tab.play.game.board == "O.....XXO"
        assert (driver.run.episodes, len(driver.run.manual_steps)) == (5, 10)


async def test_undo_discards_the_updates_and_only_played_games_are_learned():
    async with launch_app("tictactoe", (80, 24)) as driver:
        await driver.press_keys("l", "6", "7", "8", "u")
        assert driver.tab.worker.cursors[0].timeline.furthest == (0, 0)
        await driver.press_keys("l", "8")
        assert driver.run.updates == 0
        await driver.press_keys("l", "l", "l")  # The finished game is learned once.
        assert driver.run.updates == 2
        await driver.press_keys("plus", "u")
        assert driver.run.episodes == 300
        await driver.press_keys("w")
        await driver.wait_until(lambda: driver.tab.play.game.result)
        await driver.press_keys("e")
        await driver.wait_for_text("solved exactly")
        assert "○ not learning" in driver.text
        await driver.press_keys("l")
        assert "300 games" in driver.text
        assert len(driver.run.manual_steps) == 2


async def test_agent_settings_can_be_changed():
    async with launch_app("tictactoe", (80, 24)) as driver:
        await driver.change_setting("loss_reward", "-3")
        assert driver.run.problem.mdp.rewards.min() == -3
