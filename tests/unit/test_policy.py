import pytest

from slowwave.errors import InputError
from slowwave.policy import load_policy, stored_policy


def load(folder, content):
    (folder / "slowwave.toml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_policy(folder)


def test_every_key_is_optional_and_windows_files_are_read(tmp_path):
    assert load(tmp_path, "") == stored_policy({}, {})
    assert load(tmp_path, "\ufeff[promotion]\r\nbudget_chars = 500\r\n").promotion.budget_chars == 500


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("\n[promotion]\nbudget_char = 5", "line 3.*nearest known key is 'promotion.budget_chars'"),
        ("budget_chars = 5", "line 1.*nearest known key is 'promotion.budget_chars'"),
        ("[promotion]\nmax_per_run = 1\n[retention]\nmax_per_run = -1", "line 4.*greater than or equal to 0"),
        ('\ntimezone = "Mars/Olympus"', "line 2.*Europe/Madrid"),
        ('timezone = "../etc"', "line 1.*not a time zone"),
        ('schedule = "nightly"', "line 1.*0 3 \\* \\* \\*"),
        ("\nenabled = ", "not valid TOML.*line 2"),
        ('[promotion]\ntarget = "../MEMORY.md"', "line 2.*leaves the workspace"),
        ('[promotion]\ntarget = ".bashrc"', "line 2.*not a Markdown file"),
        ('[notes]\nfolder = "/etc"', "line 2.*leaves the workspace"),
        ("enabled = true".encode("utf-16"), "line 1.*Save the file as UTF-8"),
    ],
)
def test_a_fault_names_the_file_the_line_and_the_remedy(tmp_path, content, expected):
    with pytest.raises(InputError, match=f"slowwave.toml.*{expected}"):
        load(tmp_path, content)


def test_a_path_in_the_policy_cannot_follow_a_link_out_of_the_workspace(tmp_path):
    (tmp_path / "out").symlink_to(tmp_path.parent)
    with pytest.raises(InputError, match="leads out of the workspace"):
        load(tmp_path, '[promotion]\ntarget = "out/MEMORY.md"')
