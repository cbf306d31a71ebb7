from support.tools import sonde


def test_help_names_the_main_job():
    assert "sonde run" in sonde("--help").stdout


def test_an_unknown_command_is_wrong_usage():
    result = sonde("repotr", status=2)
    assert result.stdout == "" and result.stderr.count("\n") == 1 and "repotr" in result.stderr
