"""Where the package keeps its files."""

from pathlib import Path

from jupyter_core.paths import jupyter_config_dir, jupyter_data_dir


def data_folder() -> Path:
    return Path(jupyter_data_dir(), "notebook_chat")


def settings_file() -> Path:
    return Path(jupyter_config_dir(), "notebook_chat.toml")
