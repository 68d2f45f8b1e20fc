import json

import pytest

from slowwave.errors import InputError
from slowwave.hosts.json_text import value_at
from slowwave.hosts.settings_file import Item, SettingsFile
from slowwave.settings import Settings

WANTED = {("a", "on"): True, ("a", "new", "deep"): "é", ("a", "paths"): Item("/x"), ("b",): 2}
TEXTS = [
    "",
    "{}",
    '{\n  "a": {\n    "on": false,\n    "paths": ["/y"]\n  },\n  "mine": 1\n}\n',
    '\ufeff{\r\n\t"mine": 1.50,\r\n\t"a": {}\r\n}',
    "// {b: 1}\n{ // why\n  a: {paths: [ /* ] */ ], 'on': false,}, url: 'http://h/}\\'', // last\n}\n",
]


@pytest.fixture
def settings(tmp_path):
    return Settings(home=tmp_path / "home")


def do(steps):
    for step in steps:
        step.do()


@pytest.mark.parametrize("edited_since", [False, True])
@pytest.mark.parametrize("text", TEXTS)
def test_json_is_changed_once_and_put_back_byte_for_byte(settings, tmp_path, text, edited_since):
    file = SettingsFile(settings, "host", tmp_path / "settings.json")
    file.path.write_bytes(text.encode())
    do(file.change(WANTED))
    assert file.change(WANTED) == []
    assert value_at(file.values(), ("a", "new", "deep")) == "é"
    added = "\n// mine" * (edited_since and bool(text))
    file.path.write_bytes(file.path.read_bytes() + added.encode())
    do(SettingsFile.restore_all(settings, "host"))
    assert file.path.read_bytes().decode() == text + added
    assert SettingsFile.restore_all(settings, "host") == []


def test_what_the_owner_changed_since_stays_in_a_file_that_the_host_rewrote(settings, tmp_path):
    file = SettingsFile(settings, "host", tmp_path / "settings.json")
    do(file.change(WANTED))
    values = file.values() | {"b": 3}
    values["a"]["paths"].insert(0, "/mine")
    file.path.write_text(json.dumps(values, indent=2, sort_keys=True))
    do(SettingsFile.restore_all(settings, "host"))
    assert json.loads(file.path.read_text()) == {"a": {"paths": ["/mine"]}, "b": 3}


@pytest.mark.parametrize("text", [None, "# mine\nreview = true", "\ufeff[p]\r\nx = 1 # why\r\n", "p.y = 1\n", "p = {}"])
def test_toml_is_changed_and_put_back(settings, tmp_path, text):
    file = SettingsFile(settings, "host", tmp_path / "slowwave.toml")
    if text is not None:
        file.path.write_bytes(text.encode())
    do(file.change({("p", "x"): 2}))
    do(file.change({("p", "z"): "a"}))
    assert file.values()["p"].items() >= {("x", 2), ("z", "a")}
    do(SettingsFile.restore_all(settings, "host"))
    assert (file.path.read_bytes().decode() if file.path.exists() else None) == text


@pytest.mark.parametrize("text", ["{", "[]", '{"a": 1}'])
def test_a_file_that_cannot_take_the_values_is_refused_before_any_step(settings, tmp_path, text):
    (path := tmp_path / "settings.json").write_text(text)
    with pytest.raises(InputError, match="Correct it"):
        SettingsFile(settings, "host", path).change(WANTED)


@pytest.mark.parametrize(("name", "old", "new"), [("a.toml", "2\n", "2\n# mine\n"), ("a.json", "2}", "2 /* mine */}")])
def test_a_comment_in_a_table_that_connect_made_stays(settings, tmp_path, name, old, new):
    file = SettingsFile(settings, "host", tmp_path / name)
    do(file.change({("p", "x"): 2}))
    file.path.write_text(file.path.read_text().replace(old, new))
    do(SettingsFile.restore_all(settings, "host"))
    assert "mine" in file.path.read_text() and file.values() == {"p": {}}
