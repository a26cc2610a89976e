import pytest

from gridq.tui.controllers.course_progress import CourseProgress, LessonRecord, Outcome, get_progress_path


def test_progress_survives_a_restart_and_a_second_instance_until_it_is_reset():
    first, second = CourseProgress(), CourseProgress()
    first.record_page("a", 3, is_last=True)
    second.record_outcome("b", 1, Outcome.CORRECT)
    first.record_page("a", 1, is_last=False)
    restarted = CourseProgress()
    assert restarted.records == {"a": LessonRecord(1, True), "b": LessonRecord(0, False, {1: Outcome.CORRECT})}
    assert restarted.last_name == "a"
    restarted.reset_records()
    assert CourseProgress().records == {}


@pytest.mark.parametrize(
    "contents",
    [
        b"",
        b"\xff\x00",
        b"[]",
        b'{"lessons": 1}',
        b'{"lessons": {"a": {"page": 1e999, "finished": true, "outcomes": {}}}}',
        b'{"lessons": {"a": {"page": 1, "finished": true, "outcomes": {"0": "?"}}}}',
    ],
)
def test_an_invalid_file_is_replaced(contents):
    get_progress_path().parent.mkdir(parents=True)
    get_progress_path().write_bytes(contents)
    progress = CourseProgress()
    assert progress.records == {}
    progress.record_page("b", 2, is_last=False)
    assert CourseProgress().records == {"b": LessonRecord(2)}


def test_progress_stays_in_memory_if_it_cannot_be_written():
    get_progress_path().parent.parent.write_text("a file in place of the state directory")
    progress = CourseProgress()
    progress.record_page("a", 2, is_last=False)
    progress.record_page("b", 1, is_last=False)
    assert (progress.is_saved, list(progress.records)) == (False, ["a", "b"])
