"""The versions under test, and how each agent is pointed at the mock. None is given a permission setting."""

import json
from pathlib import Path

from notebook_chat.agents.catalog import CATALOG

ROOT = Path(__file__).parents[3]
INSTALLS = ROOT / ".work/agents"
KEY = "dummy-key-for-the-mock"

VERSIONS = {name: agent.package.tested for name, agent in CATALOG.items() if agent.package}
SETTINGS = {
    "claude": ".claude/settings.json",
    "codex": ".codex/config.toml",
    "gemini": ".gemini/settings.json",
    "copilot": ".copilot/settings.json",
    "opencode": ".config/opencode/opencode.json",
    "goose": ".config/goose/config.yaml",
    "vibe": ".vibe/config.toml",
}
# What is chosen, what the model's API is then asked for, and what the footer says.
OTHER_MODEL = {
    "claude": ("sonnet", "claude-sonnet-5-5", "Claude Sonnet 5.5"),
    "codex": ("gpt-6.2-sol", "gpt-6.2-sol", "GPT-6.2 Sol"),
    "gemini": ("gemini-2.5-pro", "gemini-2.5-pro", "Gemini 2.5 Pro"),
    "copilot": ("claude-opus-4.6", "claude-opus-4.6", "Claude Opus 4.6"),
    "opencode": ("anthropic/claude-opus-4-5", "claude-opus-4-5", "Claude Opus 4.5"),
    "goose": ("claude-opus-4-6", "claude-opus-4-6", "Claude Opus 4.6"),
    "vibe": ("second", "mistral-second", "second"),
}


def point_at(url, name, home, signed_in=True):
    """Writes the agent's settings under `home`, and returns the variables that it needs."""
    settings, env, credentials = None, {}, {}
    match name:
        case "claude":
            env = {"ANTHROPIC_BASE_URL": url, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
            credentials = {"ANTHROPIC_API_KEY": KEY}
        case "codex":
            settings = 'model_provider = "mock"\n[model_providers.mock]\nname = "mock"\nwire_api = "responses"\n'
            settings += f'base_url = "{url}/v1"\n'
            settings += 'env_key = "OPENAI_API_KEY"\n' if signed_in else "requires_openai_auth = true\n"
            settings = f'chatgpt_base_url = "{url}"\n{settings}[analytics]\nenabled = false\n'
            credentials = {"OPENAI_API_KEY": KEY}
        case "gemini":
            auth = {"auth": {"selectedType": "gemini-api-key"}}
            settings = json.dumps({"security": auth, "privacy": {"usageStatisticsEnabled": False}})
            env = {"GOOGLE_GEMINI_BASE_URL": url}
            credentials = {"GEMINI_API_KEY": KEY}
        case "copilot":
            env = {"COPILOT_AUTO_UPDATE": "false"}
            credentials = {"COPILOT_PROVIDER_BASE_URL": url, "COPILOT_PROVIDER_TYPE": "anthropic"}
            credentials |= {"COPILOT_PROVIDER_API_KEY": KEY, "COPILOT_MODEL": "claude-sonnet-4.6"}
            credentials |= {"COPILOT_OFFLINE": "true"}
        case "opencode":
            at_mock = {"options": {"baseURL": f"{url}/v1"}}
            chosen = {"model": "anthropic/claude-sonnet-4-5", "provider": {"anthropic": at_mock}}
            settings = json.dumps(
                {"$schema": "https://opencode.ai/config.json"}
                | (chosen if signed_in else {"provider": {"opencode": at_mock, "anthropic": at_mock}})
            )
            env = {"OPENCODE_DISABLE_MODELS_FETCH": "1", "OPENCODE_DISABLE_AUTOUPDATE": "1"}
            credentials = {"ANTHROPIC_API_KEY": KEY}
        case "goose":
            settings = "GOOSE_PROVIDER: anthropic\nGOOSE_MODEL: claude-sonnet-4-5\n" if signed_in else None
            env = {"ANTHROPIC_HOST": url, "GOOSE_DISABLE_KEYRING": "1", "GOOSE_TELEMETRY_OFF": "1"}
            credentials = {"ANTHROPIC_API_KEY": KEY}
        case "vibe":
            settings = (
                f'enable_telemetry = false\n[[providers]]\nname = "mistral"\napi_base = "{url}/v1"\n'
                f'browser_auth_base_url = "{url}"\nbrowser_auth_api_base_url = "{url}/api"\n'
                'api_key_env_var = "MISTRAL_API_KEY"\nbackend = "mistral"\n'
                '[[models]]\nname = "mistral-second"\nalias = "second"\nprovider = "mistral"\n'
                "input_price = 1.0\noutput_price = 2.0\nsupports_images = true\n"
            )
            credentials = {"MISTRAL_API_KEY": KEY}
    if settings:
        (home / SETTINGS[name]).parent.mkdir(parents=True, exist_ok=True)
        (home / SETTINGS[name]).write_text(settings)
    return env | credentials if signed_in else env


def share_installs(data_folder):
    (data_folder / "notebook_chat").mkdir(parents=True, exist_ok=True)
    (data_folder / "notebook_chat/agents").symlink_to(INSTALLS / "notebook_chat/agents")
