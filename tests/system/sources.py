"""Where things are in the programs that the tests run."""

from harness import SOURCE

PROGRAMS = SOURCE / "tests/system/programs"


def line_with(words, source):
    """The number of the one line that has them. `source` is a name in programs/, or a path."""
    lines = (PROGRAMS / source).read_text().splitlines()
    [number] = (number for number, line in enumerate(lines, 1) if words in line)
    return number


def line_marked(mark, source):
    """The number of the one line whose comment is `mark`."""
    lines = (PROGRAMS / source).read_text().splitlines()
    [number] = (number for number, line in enumerate(lines, 1)
                if line.endswith((f"/* {mark} */", f"// {mark}", f"! {mark}")))
    return number
