import os
import shutil

import pytest
from selenium import webdriver

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--window-size=1000,1000",
]


@pytest.fixture(scope="package")
def browser(tmp_path_factory):
    """Headless Chromium, which keeps the page's console messages."""
    driver = shutil.which("chromedriver")
    assert driver, "Install Chromium and its driver (Debian: chromium chromium-driver)."
    options = webdriver.ChromeOptions()
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0
    profile = f"--user-data-dir={tmp_path_factory.mktemp('chromium')}"
    for flag in [*FLAGS, profile, *["--no-sandbox"] * as_root]:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chromium:
        yield chromium
