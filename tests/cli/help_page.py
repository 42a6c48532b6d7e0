"""Write the reference in docs/commands.md from the commands' own help: python -m tests.cli.help_page"""

from pathlib import Path

from typer.main import get_command

from mapro_core.cli.main import app

PAGE = Path(__file__).parents[2] / "docs" / "commands.md"
MARK = "<!-- The rest of this page is written by `python -m tests.cli.help_page`. -->\n"


def page():
    written = PAGE.read_text(encoding="utf-8").partition(MARK)[0]
    return written + MARK + "".join(_sections("mapro", get_command(app), {}))


def _sections(name, command, earlier):
    """A command that has nearly all the options of one before it refers to that one."""
    rows = [_row(parameter) for parameter in command.params if parameter.param_type_name == "option"]
    arguments = [p.metavar or p.name.upper() for p in command.params if p.param_type_name == "argument"]
    yield f"\n### {' '.join([name, *arguments])}\n\n{' '.join(command.help.split())}"
    like = min(earlier, key=lambda other: len(set(rows) ^ set(earlier[other])), default=None)
    own = rows
    if like and len(set(rows) & set(earlier[like])) > 8:
        own = [row for row in rows if row not in earlier[like]]
        lacking = ", ".join(row.split(" | ")[0][2:] for row in earlier[like] if row not in rows)
        yield f" It takes the options of `{like}`{f' except {lacking}' if lacking else ''}, and these."
    earlier[name] = rows
    yield "\n" + ("\n| Option | Meaning |\n|---|---|\n" + "".join(own) if own else "")
    for child, subcommand in getattr(command, "commands", {}).items():
        yield from _sections(f"{name} {child}", subcommand, earlier)


def _row(option):
    spelling = " ".join([*option.opts[:1], *([] if option.is_flag else [option.metavar or option.name.upper()])])
    spellings = ", ".join(f"`{text}`" for text in (spelling, *option.secondary_opts))
    plain = option.is_flag or option.default in (None, "")
    default = " Required." if option.required else "" if plain else f" Default: {option.default}."
    return f"| {spellings} | {option.help or ''}{default} |\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
