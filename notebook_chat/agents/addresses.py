"""Reads a model server's address as people type it."""

import ipaddress
import re
from urllib.parse import urlsplit

from ..errors import Refusal

USUAL_PORTS = {"Ollama": 11434, "llama.cpp": 8080, "LM Studio": 1234}

_HERE = "127.0.0.1"
_ENDPOINT = re.compile(r"(/v1(/models|/chat/completions)?|/api(/tags|/chat|/generate|/v0(/models)?)?|/)*$")


def candidates(typed: str) -> list[str]:
    """The addresses that it may mean. A host alone stands for its usual ports, and nothing for this machine's."""
    text = typed.strip().strip("\"'") or _HERE
    text = re.sub(r"^:?(?=\d+(/|$))", f"{_HERE}:", text)  # a port alone
    wrong = Refusal("That is not a server's address. Give one such as localhost:11434 or http://192.168.1.20:8080/v1.")
    try:
        parts = urlsplit(text if "://" in text else f"http://{text}")
        host, port = parts.hostname or "", parts.port
    except ValueError:
        raise wrong from None
    if "@" in parts.netloc:
        raise Refusal("The address holds a name or a password, and the chat sends neither. Leave that part out.")
    if parts.scheme not in ("http", "https") or not re.fullmatch(r"[\w.:-]+", host, re.A) or port == 0:
        raise wrong
    if not re.fullmatch(r"[\w.~%/-]*", parts.path, re.A):
        raise wrong
    host = _HERE if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host  # as servers print their own
    path = _ENDPOINT.sub("", parts.path, count=1)
    ports = [port] if port or "://" in text else list(USUAL_PORTS.values())
    return [f"{parts.scheme}://{host}{f':{each}' if each else ''}{path}" for each in ports]


def exact(typed: str) -> str:
    first, *others = candidates(typed)
    if others:
        raise Refusal(f"The server's address needs its port, as in {shown(first)}.")
    return first


def shown(address: str) -> str:
    return address.removeprefix("http://")


def is_this_machine(address: str) -> bool:
    host = urlsplit(address).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def caution(address: str) -> str:
    if is_this_machine(address):
        return ""
    how = "" if address.startswith("https:") else ", unencrypted"
    return f"{urlsplit(address).hostname} is not this machine. Your messages and what you share go there{how}."
