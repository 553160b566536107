"""Firefox and WebKit, through Selenium. Playwright drives only builds of its own."""

import contextlib
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from selenium import webdriver

# Under automation it already leaves out updates and telemetry. It can look up no name, so it reaches only the server.
FIREFOX_SETTINGS = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "browser.download.folderList": 2,
    "browser.download.alwaysOpenPanel": False,
}


def program(*names, source):
    """Given each program's path, Selenium never starts its manager, which would download one."""
    if not (found := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip(f"{names[0]} is not on PATH. It comes with {source}.")
    return found


def environment(home):
    return {"HOME": str(home), "PATH": os.environ["PATH"], "LANG": "C.UTF-8", "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}


@contextlib.contextmanager
def firefox(home):
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr", "firefox", source="Debian's firefox-esr")
    options.add_argument("-headless")
    for name, value in (FIREFOX_SETTINGS | {"browser.download.dir": str(home)}).items():
        options.set_preference(name, value)
    driver = program("geckodriver", source="conda-forge's geckodriver")
    with webdriver.Firefox(options, webdriver.FirefoxService(driver, env=environment(home))) as browser:
        yield browser


@contextlib.contextmanager
def webkit(home):
    driver = program("WebKitWebDriver", source="Debian's webkit2gtk-driver")
    options = webdriver.WebKitGTKOptions()
    found = map(str, Path("/usr/lib").glob("*/webkit2gtk-*/MiniBrowser"))
    options.binary_location = program("MiniBrowser", *found, source="Debian's webkit2gtk-driver")
    options.add_argument("--automation")
    with screen() as display:
        quiet = {"DISPLAY": display, "NO_AT_BRIDGE": "1", "WEBKIT_DISABLE_COMPOSITING_MODE": "1"}
        with webdriver.WebKitGTK(options, webdriver.WebKitGTKService(driver, env=environment(home) | quiet)) as browser:
            yield browser


@contextlib.contextmanager
def screen():
    """WebKitGTK has no headless mode."""
    command = [program("Xvfb", source="Debian's xvfb"), "-displayfd", "1", "-nolisten", "tcp"]
    with subprocess.Popen([*command, "-screen", "0", "1280x1024x24"], stdout=subprocess.PIPE, text=True) as server:
        try:
            yield f":{server.stdout.readline().strip()}"
        finally:
            server.terminate()
