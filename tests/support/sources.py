"""Finds the lines of a test program that are marked with a comment `site: NAME`."""
import re

from . import tools


def marked_sites(source):
    """Each mark's name, with the site that Sonde should give for its line."""
    path = tools.ROOT / source
    return {mark[1]: f"{path.name}:{number}"
            for number, line in enumerate(path.read_text().splitlines(), 1)
            if (mark := re.search(r"site: (\w+)", line))}


def site_of_text(source, text):
    """The site of the one line that contains `text`."""
    path = tools.ROOT / source
    [number] = [n for n, line in enumerate(path.read_text().splitlines(), 1) if text in line]
    return f"{path.name}:{number}"
