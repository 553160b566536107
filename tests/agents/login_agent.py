"""The scripted agent behind a sign-in, with one method of each kind. Standard library only.

It is signed in once the file "signed-in" exists in HOME, or while the variable BOT_KEY or ANTHROPIC_API_KEY holds
"right-key". REFUSES_AT names the request that fails until then. `login` and `whoami` are commands of its own.
"""

import json
import os
import sys
import time
from pathlib import Path

HOME = Path(os.environ["HOME"])
MARK = HOME / "signed-in"
LINK = "https://accounts.example/authorize?state=" + "s" * 400
CODE = "the-code-from-the-browser"
METHODS = [
    {"id": "terminal", "name": "Bot account", "type": "terminal", "args": ["login"]},
    {"id": "device", "name": "Device code", "description": "Enter a code on another device"},
    {"id": "printed", "name": "Printed link"},
    {
        "id": "key",
        "name": "Bot API key",
        "type": "env_var",
        "vars": [{"name": "BOT_KEY"}],
        "link": "https://keys.example",
    },
]


def signed_in():
    return MARK.exists() or "right-key" in (os.getenv("BOT_KEY"), os.getenv("ANTHROPIC_API_KEY"))


def read_code():
    print(f"\x1b[1mOpen\x1b[0m {LINK}")
    if input("Paste the code: ") == CODE:
        MARK.touch()


if "whoami" in sys.argv:
    sys.exit(0 if signed_in() else 1)
if "login" in sys.argv:
    (HOME / "login.pid").write_text(str(os.getpid()))
    read_code()
    sys.exit(0 if signed_in() else "That code is wrong.")
if os.getenv("REFUSES_AT") == "start" and not signed_in():
    sys.exit("Goodbye.")

sys.argv[1:] = ["--name", "Bot", *os.getenv("BOT_FLAGS", "").split()]
sys.path.insert(0, str(Path(__file__).parents[1] / "support"))
import scripted_agent as base  # noqa: E402

SIGNED_IN_AT_START = signed_in()
handle, prompt = base.handle, base.Session.prompt


def refuses(method):
    return method == os.getenv("REFUSES_AT", "session/new") and not SIGNED_IN_AT_START


def authenticate(method):
    if method == "device":
        asking = {"mode": "url", "url": "https://accounts.example/device", "message": "Enter this code: WXYZ-12345"}
        base.send(id="device", method="elicitation/create", params={**asking, "elicitationId": "1"})
        json.loads(sys.stdin.readline())
        while not MARK.exists():
            time.sleep(0.01)
    else:
        read_code()
    if not signed_in():
        raise base.RpcError(-32000, "That code is wrong.")
    return {}


def handle_with_sign_in(method, params):
    if refuses(method):
        raise base.RpcError(-32000, "Authentication required")
    if method == "authenticate":
        return authenticate(params["methodId"])
    result = handle(method, params)
    if method == "initialize":
        result |= {"authMethods": METHODS, "agentInfo": {"name": "bot", "version": "7.1"}}
    return result


def prompt_with_sign_in(session, request_id, blocks):
    if refuses("session/prompt"):
        return base.send(id=request_id, error={"code": -32000, "message": "Authentication required"})
    if blocks[-1].get("text") == "work until the login expires":
        call = {"sessionUpdate": "tool_call", "toolCallId": "1", "title": "Append a row", "status": "completed"}
        base.send(method="session/update", params={"sessionId": session.id, "update": call})
        MARK.unlink()
        return base.send(id=request_id, error={"code": -32000, "message": "Authentication required"})
    return prompt(session, request_id, blocks)


def select_with_asking_modes(option_id, category, value, values, select=base.select):
    """So that it can stand in for the agents in the catalog."""
    return select(option_id, category, value, [*values, "default", "approve"] if option_id == "mode" else values)


base.handle, base.Session.prompt, base.select = handle_with_sign_in, prompt_with_sign_in, select_with_asking_modes
base.main()
