import pytest

from sparse_tracker_ros.offline.parameters import parse_assignments, read_parameters


def read(folder, text, node=None):
    (folder / "params.yaml").write_bytes(text.encode())
    return read_parameters(folder / "params.yaml", node)


@pytest.mark.parametrize(
    "text",
    [
        "/**:\n  ros__parameters:\n    seed: 3\n    osf.learning_rate: 0.5\n",
        "\ufefftracker:\r\n  ros__parameters: {seed: 3, osf: {learning_rate: 5e-1}}\r\n",
        "front:\n  tracker:\n    ros__parameters: {seed: 3, osf.learning_rate: .5}\n",
        "renamed: {ros__parameters: {seed: 3, osf.learning_rate: 0.5}}",
        "/**: {ros__parameters: {seed: 1, osf.learning_rate: 0.5}}\n"
        "/front/tracker: {ros__parameters: {seed: 3}}\n"
        "camera: {ros__parameters: {seed: 9}}\n",
    ],
)
def test_every_way_of_naming_the_node(tmp_path, text):
    assert read(tmp_path, text) == {"seed": 3, "osf.learning_rate": 0.5}


def test_two_trackers_need_a_choice(tmp_path):
    text = "/a/tracker: {ros__parameters: {seed: 1}}\n/b/tracker: {ros__parameters: {seed: 2}}"
    with pytest.raises(ValueError, match="--node: /a/tracker, /b/tracker"):
        read(tmp_path, text)
    with pytest.raises(ValueError, match="nothing for /c/tracker"):
        read(tmp_path, text, "c/tracker")
    assert read(tmp_path, text, "b/tracker") == {"seed": 2}


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "ros__parameters"), ("seed: 3", "ros__parameters"), ("a:\n\tb: 1", "not valid YAML")],
)
def test_a_file_that_ros_would_not_take(tmp_path, text, cause):
    with pytest.raises(ValueError, match=cause):
        read(tmp_path, text)


def test_assignments_are_typed():
    values = parse_assignments(["a=1", "b = 1e-3", "c:=False", "d=text"])
    assert values == {"a": 1, "b": 0.001, "c": False, "d": "text"}
    assert [type(value) for value in values.values()] == [int, float, bool, str]
