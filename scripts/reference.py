"""Writes the reference pages from the command table: reference.py PROGRAM FOLDER."""

import json
import re
import subprocess
import sys
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

Entry = dict[str, Any]

GENERATED = "<!-- `make reference` writes this page from the command table. -->"


def code(text: str) -> str:
    return f"`{text}`" if text else ""


def prose(text: str) -> str:
    """Help is plain text, apart from what it has in backquotes."""
    return re.sub(r"`[^`]*`|[*<\[$]", lambda found: found[0] if len(found[0]) > 1 else "\\" + found[0], text)


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in [header, *rows]]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def link(name: str, page: str = "") -> str:
    return f"[`{name}`]({page}#{name.replace(' ', '-').replace('/', '')})"


def meaning(flag: Entry) -> str:
    unsaid = any(choice not in flag["help"] + flag["value"] for choice in flag["choices"])
    return prose(flag["help"]) + (f". One of {', '.join(map(code, flag['choices']))}" if unsaid else "")


def flag_tables(flags: list[Entry]) -> list[str]:
    return [
        table([prose(group), "Meaning"], [(code(flag["spelling"]), meaning(flag)) for flag in members])
        for group, members in groupby(flags, lambda flag: str(flag["group"]))
    ]


def commands_page(program: Entry) -> list[str]:
    commands = program["commands"]
    parts = [
        "# Commands",
        "Each also takes the [shared flags](flags.md). "
        "`completion` and `--version` are under [Install](../install.md#completion-and-the-man-page).",
        table(["Command", "Answers"], [(link(each["name"]), prose(each["summary"])) for each in commands]),
    ]
    for command in commands:
        examples = "\n".join(command["examples"])
        parts += [f"## {command['name']}", f"{prose(command['summary'])}: `gpuplan {command['usage']}`"]
        parts += [f"```sh\n{examples}\n```", *flag_tables(command["flags"])]
    return parts


def flags_page(program: Entry) -> list[str]:
    others = ", ".join(code(command["name"]) for command in program["commands"] if "route" not in command)
    takers: dict[str, list[str]] = {}
    for command in program["commands"]:
        for flag in command["flags"]:
            takers.setdefault(flag["name"], []).append(link(command["name"], "commands.md"))
    return [
        "# Flags",
        "## Shared",
        f"Every command takes these, except that {others} take none of the first table.",
        *flag_tables(program["sharedFlags"]),
        "## Of some commands",
        table(["Flag", "Commands"], [(f"`--{name}`", ", ".join(takers[name])) for name in sorted(takers)]),
    ]


def parameter_row(flag: Entry) -> list[str]:
    if flag["isContent"]:
        return [code(flag["remoteName"]), "A file's text, by POST", meaning(flag)]
    return [code(flag["remoteName"]), code(flag["value"] or "true|false"), meaning(flag)]


def routes_page(program: Entry) -> list[str]:
    served = [command for command in program["commands"] if "route" in command]
    shared = [flag for flag in served[0]["parameters"] if all(flag in each["parameters"] for each in served)]
    header = ["Parameter", "Value", "Meaning"]
    parts = [
        "# Routes",
        "Each takes its parameters in the query of a GET, or as a JSON object by POST. "
        "[Server](../server.md) has the other paths, access and errors; `/api/openapi.json` has the schemas.",
        table(["Route", "Result's `kind`"], [(link(each["route"]), code(each["kind"])) for each in served]),
        "Every route takes:",
        table(header, map(parameter_row, shared)),
    ]
    for command in served:
        own = [parameter_row(flag) for flag in command["parameters"] if flag not in shared]
        parts += [f"## {command['route']}", f"{prose(command['summary'])}.", table(header, own)]
    return parts


def tools_page(program: Entry) -> list[str]:
    served = [command for command in program["commands"] if "route" in command]
    rows = [
        (
            code(tool["name"]),
            prose(tool["description"].rstrip(".")),
            ", ".join(map(code, tool["inputSchema"]["properties"])),
            link(command["route"], "routes.md"),
        )
        for tool, command in zip(program["tools"], served, strict=True)
    ]
    return [
        "# MCP tools",
        "Every tool only reads. [MCP](../mcp.md) says how to connect, and how results are cut.",
        table(["Tool", "Answers", "Arguments", "As for"], rows),
    ]


def main(binary: str, folder: Path) -> None:
    program = json.loads(subprocess.run([binary, "__describe"], check=True, stdout=subprocess.PIPE).stdout)
    folder.mkdir(parents=True, exist_ok=True)
    pages = {"commands": commands_page, "flags": flags_page, "routes": routes_page, "tools": tools_page}
    for name, page in pages.items():
        (folder / f"{name}.md").write_text("\n\n".join([GENERATED, *page(program)]) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
