"""report.html: one file that shows report.json and asks nothing of the network."""

from base64 import b64encode
from hashlib import sha256
from pathlib import Path
from typing import Any

import minijinja

from .sections import Sections

_ASSETS = Path(__file__).with_name("assets")


def render_page(report: dict[str, Any], lang: str = "en") -> str:
    """The page for the contents of report.json, labelled in `en` or `zh`. It stays under 1 MB."""
    style, script = _asset("page.css"), _asset("page.js")
    policy = (
        f"default-src 'none'; style-src {_hash_source(style)}; script-src {_hash_source(script)}; "
        "base-uri 'none'; form-action 'none'"
    )
    environment = minijinja.Environment(
        templates={"page.html": _asset("page.html")},
        auto_escape_callback=lambda _: "html",
        trim_blocks=True,
        lstrip_blocks=True,
    )
    context = Sections(report, lang).context()
    return environment.render_template("page.html", policy=policy, style=style, script=script, **context)


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text(encoding="utf-8")


def _hash_source(text: str) -> str:
    """How a Content Security Policy names the one inline style or script that it allows."""
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
