"""The colours of MPE's states."""
from support import tools


def test_x11_names():
    expected = {"red": 0xFF0000, "steel blue": 0x4682B4, "DarkGreen": 0x006400, "orange3": 0xCD8500,
                "green:vlines3  ": 0x00FF00, "light grey": 0xD3D3D3, "gray50": 0x7F7F7F,
                "#0A0b0c": 0x0A0B0C, "": -1, "ed": -1, "reddish": -1, "#12345": -1}
    printed = tools.run(tools.BUILD / "tests/mpe/print_colors", *expected).stdout
    assert dict(zip(expected, map(int, printed.split()))) == expected
