"""The `notebook-chat` command. Each subcommand is imported only when it runs, which keeps the others quick."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module

from ..errors import AgentError, Refusal


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="notebook-chat", description="Chat with coding agents in a notebook cell.")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, summary: str, epilog: str | None = None) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary, epilog=epilog, allow_abbrev=False)

    command("demo", "open JupyterLab on a quickstart notebook", "Other options, such as --port=8890, go to JupyterLab.")
    command("agents", "list the agents, and whether each is installed and signed in")
    install = command("install", "install the tested version of an agent for this user, or another")
    install.add_argument("name", metavar="NAME")
    which = install.add_mutually_exclusive_group()
    which.add_argument("--version", help="in place of the tested one")
    which.add_argument("--latest", action="store_true", help="the newest version, in place of the tested one")
    install.add_argument("--allow-scripts", action="store_true", help="run its install scripts despite npm's settings")
    login = command("login", "sign in to an agent")
    login.add_argument("name", metavar="NAME", help="an agent, or a persona from the settings")
    command("doctor", "check the installation and each agent, and say how to fix what is wrong")

    options, rest = parser.parse_known_args(arguments)
    options.rest = rest
    if options.rest and options.command != "demo":
        parser.error(f"unrecognized arguments: {' '.join(options.rest)}")
    if options.command is None:
        parser.print_help()
        return 0
    try:
        code: int = import_module(f".{options.command}", __name__).run(options)
    except (AgentError, Refusal) as error:
        print(error, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("\nCancelled.", file=sys.stderr)
        return 130
    return code
